import { live } from "./live.js";
import { people } from "./people.js";
import { settings } from "./settings.js";
import { reporting } from "./ui.js";
import { visits } from "./visits.js";

const screens = new Map(Object.entries({ live, people, visits, settings }));
let leaving = new AbortController();

const show = reporting(async () => {
  const [wanted, id] = location.hash.slice(1).split("/");
  const name = screens.has(wanted) ? wanted : "live";
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  const screen = await screens.get(name)({ id, signal });
  if (!signal.aborted) document.querySelector("main").replaceChildren(screen);
});

addEventListener("hashchange", show);
show();
