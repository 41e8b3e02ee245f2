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
  if (tag === latest) {
    note.replaceChildren(element("span", `This is ${tag}, the last stored version.`));
  } else if (newestFirst.some(([other]) => other === tag)) {
    const words = [`This is an old version, ${tag}. The newest is `, link(latest, latestPage), "."];
    note.replaceChildren(element("span", ...words));
    note.classList.add("old");
  }
  const choices = newestFirst.map(([other, href, date]) =>
    element("li", other === tag ? element("b", other) : link(other, href), " ", element("small", date)),
  );
  note.append(element("details", element("summary", "Switch version"), element("ul", ...choices)));
}

if (window.storedVersions) document.querySelectorAll(".version").forEach(offerVersions);
