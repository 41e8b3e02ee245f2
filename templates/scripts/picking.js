// Pointing at a name, or focusing it, picks out its lines. A click keeps them picked.
function makePickable(section) {
  let kept = null;
  const buttons = [...section.querySelectorAll("[data-picks]")].map((name) => {
    const button = document.createElement("button");
    Object.assign(button, { type: "button", value: name.dataset.picks, title: "Pick out its curve" });
    button.append(...name.childNodes);
    name.append(button);
    return button;
  });
  const show = (series) => {
    section.querySelectorAll("[data-series]").forEach((line) => {
      line.classList.toggle("picked", line.dataset.series === series);
      line.classList.toggle("dimmed", series !== null && line.dataset.series !== series);
    });
    buttons.forEach((button) => (button.ariaPressed = String(button.value === kept)));
  };
  buttons.forEach((button) => {
    button.onpointerenter = button.onfocus = () => show(button.value);
    button.onpointerleave = button.onblur = () => show(kept);
    button.onclick = () => show((kept = kept === button.value ? null : button.value));
  });
  show(null);
}

document.querySelectorAll("section:has([data-picks])").forEach(makePickable);
