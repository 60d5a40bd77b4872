import { api, ask, check, choice, field, form, h, refresh, toast } from "./ui.js";
import { nameField } from "./people.js";

const strangers = (rate) => `At most 1 stranger in ${Math.round(1 / rate).toLocaleString("en")}`;
const days = (count) => (count ? `${count} day${count === 1 ? "" : "s"}` : "Not at all");
const seconds = (count) => `${count} s`;
const turned = (degrees) => (degrees ? `${degrees}° clockwise` : "Not at all");

function health(figures) {
  const rows = {
    Camera: figures.camera_ok ? "Sending frames" : "No frames",
    Relay: figures.relay ? "Connected" : "None",
    People: figures.people,
    "Time per frame": `${figures.frame_ms} ms`,
    Temperature: figures.temperature_c && `${figures.temperature_c} °C`,
    Model: `${figures.model} on ${figures.provider}`,
    Release: figures.release,
  };
  return h("div.card.stack", {}, h("h2", {}, "Health"),
    figures.problems.length ? figures.problems.map((problem) => h("p.bad", {}, problem)) : h("p.good", {}, "All is well."),
    h("dl", {}, Object.entries(rows).filter(([, value]) => value != null).flatMap(([key, value]) => [h("dt", {}, key), h("dd", {}, value)])));
}

// Only what was touched is sent, so a saved secret stays without ever reaching the page.
function section(title, ...fields) {
  const changes = {};
  const save = async () => {
    await api("PATCH", "settings", changes);
    toast("Saved.");
    refresh();
  };
  const element = form(".card.stack", save, h("h2", {}, title), ...fields, h("button.primary", {}, "Save"));
  const note = ({ target }) => {
    const [group, key] = target.name.split(".");
    const isNumber = ["number", "select-one"].includes(target.type);
    (changes[group] ??= {})[key] = target.type === "checkbox" ? target.checked : isNumber ? Number(target.value) : target.value;
  };
  for (const kind of ["input", "change"]) element.addEventListener(kind, note);
  return element;
}

function access(tokens) {
  const reveal = ({ token }) => ask("Copy the token now", "Done", () => {}, h("code", {}, token), h("small", {}, "It is not shown again."));
  const add = () => ask("New API token", "Create", (fields) => api("POST", "tokens", { name: fields.person.value }).then(reveal), nameField());
  const row = ({ id, name }) => h("div.row", {}, h("span.grow", {}, name),
    h("button.danger", { onclick: () => api("DELETE", `tokens/${id}`).then(refresh) }, "Revoke"));
  return h("div.card.stack", {}, h("h2", {}, "API tokens"), tokens.map(row),
    h("small", {}, "A token can do all that you can. ", h("a", { href: "/openapi.json" }, "OpenAPI description")),
    h("button", { onclick: add }, "New token"),
    h("form.stack", { method: "post", action: "/signout" }, h("button", {}, "Sign out")));
}

export async function settings() {
  const [figures, current, tokens] = await Promise.all(["health", "settings", "tokens"].map((path) => api("GET", path)));
  const valueOf = (name) => name.split(".").reduce((values, key) => values[key], current);
  const pick = (label, name, values, words, hint) => {
    const options = [...new Set([...values, valueOf(name)])].map((value) => [value, words(value)]);
    return field(label, choice(name, options, valueOf(name)), hint);
  };
  const text = (label, name, type = "text") => field(label, h("input", { name, type, value: valueOf(name), autocomplete: "off" }));
  const secret = (label, name) =>
    field(label, h("input", { name, type: "password", placeholder: valueOf(name) && "Saved", autocomplete: "new-password" }));
  const tick = (label, name) => check(label, name, valueOf(name));
  return h("section.stack", {}, h("h1", {}, "Settings"), h("div.columns", {},
    h("div.stack", {}, health(figures), section("The door",
      pick("Taken for someone you know", "recognition.false_accept_rate", [0.01, 0.001, 0.0001, 0.00001], strangers,
        "Stricter also misses you more often."),
      pick("Stay unlocked for", "door.unlock_s", [1, 3, 5, 10], seconds),
      pick("Time to start a head turn", "door.answer_s", [1, 1.5, 2], seconds),
      pick("Keep strangers' snapshots", "log.stranger_snapshot_days", [0, 1, 7, 30], days),
      pick("Keep visits", "log.keep_days", [7, 30, 90, 365], days),
      pick("Turn the picture", "camera.rotation", [0, 90, 180, 270], turned),
      tick("The camera mirrors its picture", "camera.mirrored"))),
    h("div.stack", {}, section("Home Assistant",
      h("div.pair", {}, text("MQTT broker", "mqtt.host"), text("Port", "mqtt.port", "number")),
      h("div.pair", {}, text("User", "mqtt.username"), secret("Password", "mqtt.password")),
      text("This door's name", "mqtt.door_name"),
      tick("Connect with TLS", "mqtt.tls"),
      tick("Send visitors' snapshots", "mqtt.snapshot"),
      tick("Offer a capture button", "mqtt.capture_button"),
      tick("Offer an unlock button, to anyone who can use the broker", "mqtt.unlock_button"),
      secret("Webhook address", "webhook.url")), access(tokens))));
}
