// Replaces MkDocs' search, whose worker a browser will not start for a page that is opened from a folder.
addEventListener("load", () => {
  const results = document.getElementById("mkdocs-search-results");
  if (!results) return;
  const query = new URLSearchParams(location.search).get("q") ?? "";
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const count = (text, word) => text.toLowerCase().split(word).length - 1;
  const score = (part) =>
    words.reduce((sum, word) => sum * (5 * count(part.title, word) + count(part.text, word)), 1);
  const index = document.createElement("script");
  index.src = "search/index.js";
  index.onload = () => {
    const found = SECTIONS.filter((part) => words.length && score(part));
    const inReference = (part) => part.location.startsWith("reference");
    found.sort((a, b) => inReference(a) - inReference(b) || score(b) - score(a));
    results.textContent = found.length ? "" : "Nothing was found.";
    for (const part of found) {
      const heading = results.appendChild(document.createElement("h3"));
      Object.assign(heading.appendChild(document.createElement("a")), {
        href: part.location,
        textContent: part.title,
      });
      const start = Math.max(0, part.text.toLowerCase().indexOf(words[0]) - 80);
      results.appendChild(document.createElement("p")).textContent = part.text.slice(start, start + 240);
    }
  };
  document.head.appendChild(index);
  document.getElementById("mkdocs-search-query").value = query;
});
