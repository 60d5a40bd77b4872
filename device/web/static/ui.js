// Every screen is built with `h`, which makes text nodes. Nothing here ever parses HTML.
export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), reporting(value));
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const reporting = (action) => async (...values) => {
  try {
    await action(...values);
  } catch (error) {
    toast(error.message);
  }
};

export async function api(method, path, body) {
  const isJson = body && !(body instanceof Blob);
  const response = await fetch(`/api/${path}`, {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "Content-Type": "application/json" } : {},
  }).catch(() => {
    throw new Error("The door does not answer. Check the network.");
  });
  if (response.status === 401) location.reload();
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Error(answer?.detail ?? `The door answered ${response.status}.`);
  return answer;
}

let toastTimer;
export function toast(text) {
  const element = Object.assign(document.querySelector("#toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 5000);
}

export const refresh = () => dispatchEvent(new Event("hashchange"));
export const field = (label, control, hint) => h("label", {}, label, control, hint && h("small", {}, hint));
export const check = (label, name, checked) =>
  h("label.check", {}, h("input", { type: "checkbox", name, checked }), label);
export const choice = (name, options, chosen) =>
  h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
export const reference = (id, alt = "") => h("img", { src: `/api/references/${id}`, alt, loading: "lazy" });

export function form(tag, submit, ...children) {
  const onsubmit = (event) => (event.preventDefault(), submit(event.target.elements));
  return h(`form${tag}`, { onsubmit }, ...children);
}

// A refusal shows inside the dialog, which stays open with what was typed.
export function ask(title, verb, action, ...children) {
  const problem = h("p.bad", { role: "alert" });
  const confirm = h("button.primary", {}, verb);
  const submit = async (fields) => {
    confirm.disabled = true;
    try {
      await action(fields);
      dialog.close();
      refresh();
    } catch (error) {
      problem.textContent = error.message;
    }
    confirm.disabled = false;
  };
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const dialog = h("dialog.card", { onclose: () => dialog.remove() },
    form(".stack", submit, h("h2", {}, title), ...children, problem, h("div.row", {}, cancel, confirm)));
  document.body.append(dialog);
  dialog.showModal();
}

// A list that grows by pages. `next` gives the next page's elements, and whether more follow.
export async function paged(container, next, emptyText) {
  const more = h("button", { onclick: () => load() }, "Show more");
  const load = async () => {
    const [elements, hasMore] = await next();
    container.append(...elements);
    more.hidden = !hasMore;
  };
  await load();
  return container.children.length ? h("div.stack", {}, container, more) : h("p.card.faint", {}, emptyText);
}
