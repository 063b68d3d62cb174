// Choosing an ensemble's tree from the list, or a tree and a node by a link.

import { part, say, word } from "./dom.js";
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
    this.trees.addEventListener("change", () => this.follow(`#tree=${this.trees.value}`));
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
    const position = Number(asked.get("tree") ?? contents.members[contents.first].position);
    const member = contents.members.find((each) => each.position === position);
    if (!member) return say(word("viewer.no_tree", { position: asked.get("tree") }));
    const isOther = member !== viewer.tree.member;
    if (isOther) await this.open(member);
    const id = asked.get("leaf") ?? asked.get("node");
    if (!id) return isOther || viewer.select(-1);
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
    this.search.find();
    viewer.row = tree.outline.rows.find(({ at }) => at === viewer.row?.at);
    await (viewer.row ? viewer.visit(viewer.row.card) : viewer.restart());
  }
}
