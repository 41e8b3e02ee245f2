// A stored version's pages never change. They learn of later ones from versions.js, which does.
function offerVersions(note) {
  const { folder, tag } = note.dataset;
  const element = (name, ...content) => {
    const made = document.createElement(name);
    made.append(...content);
    return made;
  };
  const link = (text, href) => Object.assign(element("a", text), { href: folder + href });
  const newestFirst = [...storedVersions].reverse();
  const [latest, latestPage] = newestFirst[0];
  const own = newestFirst.find(([other]) => other === tag);
  if (tag === latest) {
    note.replaceChildren(element("span", `This is ${tag}, the last stored version.`));
  } else if (own) {
    const words = [`This is an old version, ${tag}. The newest is `, link(latest, latestPage), "."];
    if (own[3]) words.push(" ", link("See what changed", own[3]));
    note.replaceChildren(element("span", ...words));
    note.classList.add("old");
  }
  const choices = newestFirst.map(([other, href, date, diff]) => {
    const name = other === tag ? element("b", other) : link(other, href);
    const compare = diff ? link("Compare", diff) : element("span");
    if (diff) compare.title = `What changed from ${other} to ${latest}`;
    return element("li", name, element("small", date), compare);
  });
  note.append(element("details", element("summary", "Switch version"), element("ul", ...choices)));
}

if (window.storedVersions) document.querySelectorAll(".version").forEach(offerVersions);
