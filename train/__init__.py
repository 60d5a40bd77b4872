"""Networks, data, losses, recipes and evaluation. Needs the `train` extra."""

import os

# TensorFlow reads these once, as it is imported. oneDNN is off by default on AMD processors,
# where it trains about 40% faster.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
