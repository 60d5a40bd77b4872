import { nameField } from "./people.js";
import { api, ask, check, h, paged, reference } from "./ui.js";

const PAGE = 30;
const OUTCOMES = {
  unlock: ["good", "Unlocked"],
  recognised: ["faint", "Recognised"],
  unknown: ["faint", "Stayed locked"],
  enrolled: ["good", "Enrolled"],
  spoof: ["bad", "Failed the liveness check"],
  wait: ["warn", "Had to wait"],
};
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const snapshot = (visit, tag = "img") => h(tag, { src: `/api/visits/${visit.id}/snapshot`, alt: "The visitor", loading: "lazy" });

function closeness({ distance, threshold }) {
  if (!distance) return null;
  const words = distance > threshold ? "No match" : distance > 0.9 * threshold ? "Narrow match" : "Strong match";
  return h("small.grow", {}, words, h("small", {}, `${distance.toFixed(2)}, limit ${threshold.toFixed(2)}`));
}

async function thisIs(visit) {
  const { people } = await api("GET", "people?limit=1000");
  const save = (fields) =>
    api("PUT", `visits/${visit.id}/person`, { name: fields.person.value, may_unlock: fields.unlock.checked });
  ask("This is…", "Save", save, nameField("", "names"),
    h("datalist", { id: "names" }, people.map(({ name }) => h("option", { value: name }))),
    check("If they are new, let them unlock", "unlock", false));
}

async function wrongPerson(visit) {
  const { name, references } = await api("GET", `people/${visit.person}`);
  const isOnly = references.length === 1;
  const mend = async () => {
    if (!isOnly) await api("DELETE", `references/${visit.reference}`);
    await api("DELETE", `visits/${visit.id}/person`);
    if (isOnly) location.hash = `people/${visit.person}`;
  };
  ask(`Not ${name}?`, isOnly ? `Go to ${name}` : "Remove the reference", mend,
    h("div.pair", {}, h("small", {}, visit.has_snapshot && snapshot(visit), "The visitor"),
      h("small", {}, reference(visit.reference), "The reference that matched")),
    h("p", {}, isOnly
      ? "It is their only reference. Add a better photo, then remove this one."
      : "Their other references stay."));
}

function card(visit) {
  const [tone, outcome] = OUTCOMES[visit.outcome];
  const stranger = visit.outcome === "unlock" && !visit.distance ? "Remote command" : "Unknown";
  return h("article.card.visit", {},
    visit.has_snapshot ? snapshot(visit, "img.snapshot") : h("div.snapshot"),
    h("div", {}, h("h2", {}, visit.name ?? stranger), h("small", {}, when.format(1000 * visit.time)),
      h(`small.${tone}`, {}, outcome, visit.reason && visit.outcome !== "enrolled" && `: ${visit.reason}`)),
    h("div.row", {}, visit.reference && reference(visit.reference, "The reference that matched"), closeness(visit),
      visit.reference && h("button", { onclick: () => wrongPerson(visit) }, "Wrong person"),
      !visit.name && visit.can_enroll && h("button", { onclick: () => thisIs(visit) }, "This is…")));
}

export async function visits() {
  let before = "";
  const next = async () => {
    const page = await api("GET", `visits?limit=${PAGE}${before}`);
    before = `&before=${page.at(-1)?.id}`;
    return [page.map(card), page.length === PAGE];
  };
  return h("section.stack", {}, h("h1", {}, "Visits"), await paged(h("div.columns"), next, "Nobody has come yet."));
}
