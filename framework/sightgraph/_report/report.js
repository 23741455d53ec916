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
  const collator = new Intl.Collator(undefined, { numeric: true });
  const rows = [...body.rows].map((row) => {
    const cell = row.cells[title.cellIndex];
    const text = cell.dataset.value ?? cell.textContent;
    const numeric = cell.matches(".number, [data-value]");
    return { row, text, numeric, number: Number(text.replace("inf", "Infinity")) };
  });
  rows.sort((a, b) =>
    a.numeric
      ? Number.isNaN(a.number) - Number.isNaN(b.number) || sign * (a.number - b.number)
      : sign * collator.compare(a.text, b.text),
  );
  body.append(...rows.map(({ row }) => row));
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

// An item that has no embedded views shows its files.
function linkedArticle([key, failed, files]) {
  const figures = files.map(([output, inner, href]) => {
    const caption = element("figcaption", {}, element("b", {}, element("a", { href }, `${output} ${inner}`)));
    if (!index.pictures.includes(output) || !/\.(png|jpg)$/.test(href)) return element("figure", { className: "text" }, caption);
    const picture = element("div", { className: "picture" }, element("img", { loading: "lazy", src: href, alt: output }));
    return element("figure", { style: "width: 300px" }, picture, caption);
  });
  const failure = failed ? element("p", { className: "failure" }, "This item failed.") : "";
  return element("article", {}, element("h3", {}, key), failure, element("div", { className: "figures" }, ...figures));
}

function addPager() {
  const list = document.getElementById("items");
  const embedded = [...list.children];
  if (index.items.length <= Math.min(PAGE_LENGTH, embedded.length)) return;
  const search = element("input", { type: "search", placeholder: "Find an item", ariaLabel: "Find an item" });
  const [back, next] = ["Previous", "Next"].map((text) => element("button", {}, text));
  const place = element("span", { className: "note" });
  const pager = element("div", { className: "pager" }, search, place, back, next);
  let start = 0;

  function show(from) {
    const wanted = search.value.toLowerCase();
    const found = [...index.items.keys()].filter((i) => index.items[i][0].toLowerCase().includes(wanted));
    const page = found.slice((start = from), from + PAGE_LENGTH);
    list.replaceChildren(...page.map((i) => embedded[i] ?? linkedArticle(index.items[i])));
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
