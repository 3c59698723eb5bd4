/* Search by file name. The status filter is CSS, and works without this. */
const search = document.getElementById("search");
const older = document.getElementById("older");
const rows = [...document.querySelectorAll("tr[data-status]")];

function filter() {
  const words = search.value.trim().toLowerCase();
  for (const row of rows) row.hidden = !row.querySelector(".file a").textContent.toLowerCase().includes(words);
  document.getElementById("none").hidden = rows.some((row) => row.offsetParent);
  /* The search follows the reader to older pages, in the fragment, which no server sees. */
  if (older) older.hash = words && new URLSearchParams({ q: words });
}

search.hidden = false;
search.value = new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
document.addEventListener("input", filter);
filter();
