import { api, ask, choice, field, form, h, paged, reference, refresh, toast } from "./ui.js";

const RIGHTS = [["unlock", "May unlock"], ["announce", "Announce only"], ["unconfirmed", "Not confirmed"]];
const fileField = (label, accept, hint) => field(label, h("input", { name: "file", type: "file", accept, required: true }), hint);
const photoField = () => fileField("Photo", "image/*,.heic", "One face, from the front, in good light.");
const upload = (name, fields) => api("POST", `people?${new URLSearchParams({ name })}`, fields.file.files[0]);

export const nameField = (value, list) =>
  field("Name", h("input", { name: "person", value, list, required: true, maxlength: 64, autocomplete: "off" }));

export function askToRemove(person) {
  const remove = async () => {
    await api("DELETE", `people/${person.id}`);
    location.hash = "people";
  };
  ask(`Remove ${person.name}?`, "Remove", remove, h("p", {}, "Their pictures and visits are deleted from the door."));
}

function card({ id, name, access, references }) {
  const limits = access.right === "unlock" ? [access.hours, access.until && `until ${access.until}`] : [];
  const words = [Object.fromEntries(RIGHTS)[access.right], ...limits].filter(Boolean).join(", ");
  return h("a.card.face", { href: `#people/${id}` }, reference(references[0]), h("strong", {}, name),
    h(access.right === "unconfirmed" ? "small.warn" : "small", {}, words));
}

function grid(search) {
  let offset = 0;
  const next = async () => {
    const page = await api("GET", `people?${new URLSearchParams({ search, offset })}`);
    offset += page.people.length;
    return [page.people.map(card), offset < page.total];
  };
  return paged(h("div.faces"), next, search ? "Nobody has that name." : "Nobody yet. Press Capture, or add a photo.");
}

async function everyone() {
  const results = h("div", {}, await grid(""));
  const oninput = async ({ target }) => {
    const search = target.value;
    const found = await grid(search);
    if (target.value === search) results.replaceChildren(found);
  };
  const add = () => ask("Add a person", "Add", (fields) => upload(fields.person.value, fields), nameField(), photoField(),
    h("small", {}, "They may unlock, until you say otherwise."));
  const bringIn = async (fields) => toast(`Imported ${(await api("POST", "import", fields.file.files[0])).imported}.`);
  return h("section.stack", {},
    h("div.row", {}, h("h1", {}, "People"), h("button.primary", { onclick: add }, "Add from a photo")),
    h("input", { type: "search", placeholder: "Search", "aria-label": "Search", oninput }),
    results,
    h("div.row", {}, h("a.button", { href: "/api/export" }, "Export"),
      h("button", { onclick: () => ask("Import people", "Import", bringIn, fileField("An exported file", ".zip")) }, "Import")));
}

async function one(id) {
  const person = await api("GET", `people/${encodeURIComponent(id)}`);
  const { right, hours, until } = person.access;
  const [from, to] = (hours ?? "-").replaceAll("24:00", "00:00").split("-");
  const save = async (fields) => {
    const hours = fields.from.value || fields.to.value ? `${fields.from.value}-${fields.to.value}` : null;
    const access = { right: fields.right.value, hours, until: fields.until.value || null };
    await api("PATCH", `people/${person.id}`, { name: fields.person.value, access });
    toast("Saved.");
    refresh();
  };
  const picture = (id) => {
    const onclick = () => ask("Remove this reference?", "Remove", () => api("DELETE", `references/${id}`));
    return h("div.face", {}, reference(id, "A reference"), person.references.length > 1 && h("button", { onclick }, "Remove"));
  };
  const addPhoto = () => ask(`Add a photo of ${person.name}`, "Add", (fields) => upload(person.name, fields), photoField());
  return h("section.stack", {}, h("h1", {}, person.name), h("div.columns", {},
    form(".card.stack", save,
      nameField(person.name),
      field("At the door", choice("right", RIGHTS.filter(([key]) => key !== "unconfirmed" || key === right), right)),
      h("div.pair", {}, field("From", h("input", { name: "from", type: "time", value: from })),
        field("To", h("input", { name: "to", type: "time", value: to }))),
      field("Last day", h("input", { name: "until", type: "date", value: until }), "Leave these empty for no limit."),
      h("button.primary", {}, "Save")),
    h("div.card.stack", {}, h("h2", {}, "References"), h("div.faces", {}, person.references.map(picture)),
      h("button", { onclick: addPhoto }, "Add a photo"),
      h("button.danger", { onclick: () => askToRemove(person) }, "Remove this person"))));
}

export const people = ({ id }) => (id ? one(id) : everyone());
