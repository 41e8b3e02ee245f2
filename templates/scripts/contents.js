// Marks, in the contents, the section that is being read, and keeps that entry in sight.
function followReader(list) {
  const entries = [...list.querySelectorAll("a")].map((link) => ({
    item: link.parentNode,
    section: document.getElementById(link.getAttribute("href").slice(1)),
  }));
  const reveal = () => {
    const current = entries.findLast(({ section }) => section.getBoundingClientRect().top < 120);
    if (current?.item.ariaCurrent) return;
    entries.forEach((entry) => (entry.item.ariaCurrent = entry === current ? "location" : null));
    centre(current?.item ?? list.firstElementChild);
  };
  addEventListener("scroll", reveal, { passive: true });
}

// Only the list scrolls, sideways. scrollIntoView would move the page too.
function centre(item) {
  const [own, list] = [item, item.parentNode].map((element) => element.getBoundingClientRect());
  item.parentNode.scrollLeft += own.left - list.left - (list.width - own.width) / 2;
}

document.querySelectorAll(".contents .sections ul").forEach(followReader);
document.querySelectorAll(".contents .models [aria-current]").forEach(centre);
