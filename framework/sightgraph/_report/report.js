"use strict";
// Names and labels reach the page only as text nodes and attributes, never as markup.
const PAGE_LENGTH = 20;
const index = JSON.parse(document.getElementById("index").textContent);
const details = document.getElementById("details");
const zoom = document.getElementById("zoom");
const boxes = document.querySelectorAll(".drawing g");
const examples = new Map([...document.querySelectorAll("[data-result]")].reverse().map((e) => [e.dataset.result, e]));
const panelOf = ({ dataset }) => dataset.node ?? dataset.input ?? `output ${dataset.output}`;

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function sortBy(title) {
  const sign = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of title.parentNode.children) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = title.closest("table").tBodies[0];
  const listed = sign > 0 ? title.dataset.ascending : title.dataset.descending;
  if (listed !== undefined) return showRows(body, listed.match(/\d+/g) ?? []);
  const collator = new Intl.Collator(undefined, { numeric: true });
  const rows = [...body.rows].map((row) => ({ row, cell: row.cells[title.cellIndex] }));
  const order = (a, b) =>
    a.dataset.value ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent);
  rows.sort((a, b) => sign * order(a.cell, b.cell));
  body.append(...rows.map(({ row }) => row));
}

// A result's heading lists the rows at each end of the whole table, of which the page holds only a part.
function showRows(body, numbers) {
  const rows = new Map([...body.rows].map((row) => [row.dataset.row, row]));
  const shown = numbers.map((number) => rows.get(number));
  for (const row of rows.values()) row.hidden = true;
  for (const row of shown) row.hidden = false;
  body.prepend(...shown);
  body.closest(".scroll").scrollTop = 0;
  const note = body.closest("figure").querySelector("figcaption .note").firstChild;
  note.data = note.data.replace(/^first [\d,]+/, `first ${shown.length}`);
}

function openNode(name) {
  const panels = [...details.querySelectorAll(".panel")];
  const chosen = panels.find((panel) => panel.dataset.panel === name);
  for (const panel of panels) panel.hidden = panel !== chosen;
  for (const box of boxes) box.classList.toggle("chosen", panelOf(box) === name);
  for (const place of chosen?.querySelectorAll("[data-example]") ?? []) {
    place.replaceChildren(examples.get(place.dataset.example)?.cloneNode(true) ?? "");
  }
  details.hidden = !chosen;
  details.scrollTop = 0;
}

function enlarge(picture) {
  const copy = picture.cloneNode(true);
  const { naturalWidth, naturalHeight } = picture.querySelector("img");
  copy.style.width = `min(94vw, ${(94 * naturalWidth) / naturalHeight}vh)`;
  zoom.replaceChildren(copy);
  zoom.showModal();
}

function linkedFigure(title, href, src, note) {
  const name = element("b", {}, href ? element("a", { href }, title) : title);
  const remark = element("span", { className: "note" }, note);
  const caption = element("figcaption", {}, name, " ", remark);
  if (!src) return element("figure", { className: "text" }, caption);
  const picture = element("div", { className: "picture" }, element("img", { loading: "lazy", src, alt: title }));
  picture.firstChild.addEventListener("error", () => {
    picture.remove();
    remark.textContent = "not shown, since the browser cannot load its file from here";
  });
  return element("figure", { style: "width: 300px" }, picture, caption);
}

// An item that has no embedded views shows its files.
function linkedArticle(key, { failed, photos, files }) {
  const why = (href) => `not shown, since ${href ? "browsers cannot read its format" : "it has no file"}`;
  const figures = photos.map(([name, href, src]) => linkedFigure(name, href, src, src ? "input" : why(href)));
  for (const [output, inner, href] of files) {
    const shows = index.pictures.includes(output) && /\.(png|jpg)$/.test(href);
    const note = shows ? "from the folder" : "not drawn, since the report ran out of time or room";
    figures.push(linkedFigure(`${output} ${inner}`, href, shows && href, note));
  }
  const failure = failed ? element("p", { className: "failure" }, "This item failed.") : "";
  return element("article", {}, element("h3", {}, key), failure, element("div", { className: "figures" }, ...figures));
}

function addPager() {
  const list = document.getElementById("items");
  const embedded = [...list.children];
  if (index.keys.length <= Math.min(PAGE_LENGTH, embedded.length)) return;
  const search = element("input", { type: "search", placeholder: "Find an item", ariaLabel: "Find an item" });
  const [back, next] = ["Previous", "Next"].map((text) => element("button", {}, text));
  const place = element("span", { className: "note" });
  const pager = element("div", { className: "pager" }, search, place, back, next);
  let start = 0;

  function show(from) {
    const wanted = search.value.toLowerCase();
    const found = [...index.keys.keys()].filter((i) => index.keys[i].toLowerCase().includes(wanted));
    const page = found.slice((start = from), from + PAGE_LENGTH);
    list.replaceChildren(...page.map((i) => embedded[i] ?? linkedArticle(index.keys[i], index.undrawn[i - embedded.length])));
    const range = `${from + 1}–${from + page.length} of ${found.length.toLocaleString("en")}`;
    place.textContent = (page.length ? range : "No such item") + (index.complete ? "" : " listed; the folder has more");
    back.disabled = from === 0;
    next.disabled = from + PAGE_LENGTH >= found.length;
  }

  search.addEventListener("input", () => show(0));
  back.addEventListener("click", () => show(start - PAGE_LENGTH));
  next.addEventListener("click", () => show(start + PAGE_LENGTH));
  list.before(pager);
  show(0);
}

function activate({ target }) {
  const near = (selector) => target.closest(selector);
  if (near("#zoom")) zoom.close();
  else if (near(".picture")) enlarge(near(".picture"));
  else if (near(".sortable th")) sortBy(near("th"));
  else if (near(".drawing g")) openNode(panelOf(near("g")));
  else if (near("[data-opens]")) openNode(near("[data-opens]").dataset.opens);
  else if (near(".close")) openNode(null);
}

document.addEventListener("click", activate);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !zoom.open) openNode(null);
  if (event.key === "Enter" && event.target.matches("th, g")) activate(event);
});
for (const control of document.querySelectorAll(".sortable th, .drawing g")) control.setAttribute("tabindex", 0);
const failedNodes = JSON.parse(document.querySelector(".drawing").dataset.failed);
for (const box of boxes) box.classList.toggle("failed", failedNodes.includes(panelOf(box)));
addPager();
