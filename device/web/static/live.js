import { api, h } from "./ui.js";

const percent = (share) => `${100 * share}%`;

function box({ box: [left, top, right, bottom], name }) {
  const element = h(name ? "div.box.known" : "div.box", {}, h("span", {}, name ?? "Unknown"));
  const [width, height] = [percent(right - left), percent(bottom - top)];
  Object.assign(element.style, { left: percent(left), top: percent(top), width, height });
  return element;
}

export function live({ signal }) {
  const picture = h("img", { alt: "The doorway" });
  const boxes = h("div");
  const prompt = h("p.prompt", { hidden: true });
  const status = h("p.status", { role: "status" }, "Connecting…");
  const button = h("button.primary.capture", { onclick: () => api("POST", "capture") }, "Capture");
  const naming = h("a.button", { hidden: true }, "Give them a name");

  function draw(state) {
    picture.hidden = !state.jpeg;
    if (state.jpeg) picture.src = `data:image/jpeg;base64,${state.jpeg}`;
    boxes.replaceChildren(...(state.faces ?? []).map(box));
    prompt.hidden = !state.prompt;
    prompt.textContent = `Turn your head ${state.prompt}, and back`;
    const idle = state.armed ? "Come close and face the camera." : "Press Capture, then step in front of the camera.";
    const words = state.problem ?? state.event?.sentence ?? idle;
    if (status.textContent !== words) status.textContent = words;
    const label = state.confirming ? "Let them unlock" : state.armed ? "Looking for a face…" : "Capture";
    if (button.textContent !== label) button.textContent = label;
    button.disabled = state.armed; // or a late press could land on "Let them unlock"
    naming.hidden = !state.confirming;
    naming.href = `#people/${state.confirming}`;
  }

  // A hidden tab holds no stream, so it costs the door nothing.
  let stream;
  function watch() {
    stream?.close();
    if (document.hidden || signal.aborted) return;
    stream = new EventSource("/api/live");
    stream.onmessage = (message) => draw(JSON.parse(message.data));
    stream.onerror = () => {
      draw({ problem: "The door does not answer. Trying again…" });
      stream.close();
      setTimeout(() => api("GET", "health").catch(() => null).then(watch), 2000);
    };
  }
  document.addEventListener("visibilitychange", watch, { signal });
  signal.addEventListener("abort", watch);
  watch();
  return h("section.live.stack", {}, h("div.view", {}, picture, boxes, prompt), status, button, naming);
}
