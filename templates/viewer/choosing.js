// Choosing an ensemble's tree, a row or a node, from a list or by a link: #tree=3&leaf=12.

import { IS_FRAMED, part, say, word } from "./dom.js";
import { Folding } from "./folding.js";
import { Tree } from "./tree.js";

/** @import { Search } from "./search.js" */
/** @import { Viewer } from "./viewer.js" */

export class Chooser {
  /** @param {Viewer} viewer @param {Search} search @param {Contents} contents */
  constructor(viewer, search, contents) {
    this.viewer = viewer;
    this.search = search;
    this.contents = contents;
    this.trees = part("trees", HTMLSelectElement);
    this.rows = part("rows", HTMLSelectElement);
    this.listRows();
    this.trees.addEventListener("change", () => this.follow(`#tree=${this.trees.value}`));
    this.rows.addEventListener("change", () => {
      const row = viewer.tree.outline.rows[this.rows.selectedIndex - 1];
      if (row) viewer.visit(row[1]);
    });
    window.addEventListener("hashchange", () => this.follow(location.hash));
    document.addEventListener("click", (event) => {
      const link = event.target instanceof Element && event.target.closest("a");
      if (!link || !/^#(tree|node|leaf)=/.test(link.getAttribute("href") ?? "")) return;
      event.preventDefault();
      viewer.camera.stage.closest(".viewer")?.scrollIntoView({ block: "nearest" });
      viewer.camera.stage.focus({ preventScroll: true });
      this.follow(link.hash);
    });
  }

  listRows() {
    const { rows } = this.viewer.tree.outline;
    this.rows.replaceChildren(this.rows.options[0], ...rows.map(([text]) => new Option(text)));
    this.rows.hidden = !rows.length;
  }

  /** Put the tree and the node into the address bar, from now on. */
  keepAddress() {
    if (IS_FRAMED) return;
    let timer = 0;
    this.viewer.addEventListener("change", () => {
      clearTimeout(timer); // browsers limit how often the address may change
      timer = setTimeout(() => history.replaceState(null, "", this.address()), 100);
    });
  }

  address() {
    const { tree, selected } = this.viewer;
    const parts = this.contents.members.length > 1 ? [`tree=${tree.member.position}`] : [];
    if (selected >= 0 && selected < tree.size) {
      parts.push(`${tree.isLeaf(selected) ? "leaf" : "node"}=${tree.ids[selected]}`);
    }
    return location.href.split("#")[0] + (parts.length ? `#${parts.join("&")}` : "");
  }

  /** @param {string} hash */
  async follow(hash) {
    const { viewer, contents } = this;
    const asked = new URLSearchParams(hash.slice(1));
    const position = Number(asked.get("tree") ?? viewer.tree.member.position);
    const member = contents.members.find((each) => each.position === position);
    if (!member) return say(word("viewer.no_tree", { position: asked.get("tree") }));
    if (member !== viewer.tree.member) await this.open(member);
    const id = asked.get("leaf") ?? asked.get("node");
    if (!id) return;
    const card = viewer.tree.withId(Number(id), asked.has("leaf"));
    return card < 0 ? say(word("viewer.no_node", { id })) : viewer.visit(card);
  }

  /** @param {Member} member */
  async open(member) {
    const { viewer } = this;
    viewer.camera.stage.ariaBusy = "true";
    this.trees.value = String(member.position);
    const tree = await Tree.of(member, this.contents.settings);
    if (this.trees.value !== String(member.position)) return;
    viewer.folding = new Folding(tree);
    this.listRows();
    this.search.find();
    await viewer.restart();
  }
}
