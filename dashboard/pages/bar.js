// The bar at the top of every page.
import {el, patch} from "../base/dom.js";
import {placeOf} from "../base/route.js";
import {themeSwitch} from "../base/theme.js";
import {userOf} from "../base/words.js";

export class Bar {
  constructor(signOut) {
    const id = el("input", {
      "aria-label": "Go to job",
      "placeholder": "Go to job",
      "required": true,
      "size": 10,
    });
    const search = el("form.optional", {role: "search"}, id);

    search.onsubmit = (event) => {
      event.preventDefault();
      location.hash = placeOf(["jobs", id.value.trim()]);
      id.value = "";
    };
    this.links = el("nav.grow", {"aria-label": "Sections"});
    this.viewer = el("span.viewer");
    this.signOut = signOut;
    this.element =
        el("header.bar", el("a.brand", {href: "#/"}, "jobpulse"), this.links,
           search, this.viewer, themeSwitch());
  }

  showSection(section) {
    const link = (name, href) =>
        el("a", {href, "aria-current": name === section && "page"}, name);

    patch(this.links, link("Jobs", "#/"), link("History", "#/incidents"));
  }

  // overview is null when nobody is signed in.
  showViewer(overview) {
    patch(this.viewer, overview && [
      el("span.faint.optional",
         `${userOf(overview.viewer)} on ${overview.cluster}`,
         overview.viewer.admin && " (admin)"),
      el("button", {type: "button", onclick: this.signOut}, "Sign out"),
    ]);
  }
}
