"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];

const tabs = all("[role=tab]");
function showTab() {
  const chosen = tabs.find((tab) => tab.hash === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}
addEventListener("hashchange", showTab);
showTab();

document.getElementById("theme").addEventListener("click", () => {
  const settings = document.documentElement.dataset;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  settings.theme = (settings.theme ?? system) === "dark" ? "light" : "dark";
});

const search = document.getElementById("search");
const menus = all("select[data-facet]");
const cases = all("#cases > details").map((row) => {
  const parts = [...row.querySelectorAll("summary > *, dd")];
  return { row, text: parts.map((part) => part.textContent).join(" ").toLowerCase() };
});
function filterCases() {
  const words = search.value.toLowerCase().split(/\s+/);
  const chosen = menus.filter((menu) => menu.value);
  for (const { row, text } of cases) {
    row.hidden = !(
      chosen.every((menu) => row.dataset[menu.dataset.facet] === menu.value) &&
      words.every((word) => text.includes(word))
    );
  }
  const shown = cases.filter(({ row }) => !row.hidden).length;
  document.getElementById("shown").value = shown.toLocaleString("en");
}
if (search) for (const control of [search, ...menus]) control.addEventListener("input", filterCases);
