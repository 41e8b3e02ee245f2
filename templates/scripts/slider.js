// Every number was worked out and written when the page was built; this only puts it in place.
function makeSlide(slider) {
  const stops = JSON.parse(slider.querySelector("script").textContent);
  const input = slider.querySelector("input");
  const reset = slider.querySelector(".controls button");
  const show = () => {
    const stop = stops[input.value];
    slider.querySelector("output").textContent = input.ariaValueText = stop.threshold;
    slider.querySelectorAll(".scores dd").forEach((dd, n) => (dd.textContent = stop.scores[n]));
    slider.querySelectorAll(".matrix tbody td").forEach((cell, n) => {
      const [text, note, shade] = stop.tiles[n];
      cell.firstElementChild.textContent = text;
      cell.lastElementChild.textContent = note;
      cell.style.setProperty("--shade", shade);
    });
    slider.querySelectorAll("[data-cursor]").forEach((path) => {
      moveCursor(path, ...stop.cursors[path.dataset.cursor]);
    });
    reset.disabled = input.value === input.defaultValue;
  };
  input.addEventListener("input", show);
  reset.addEventListener("click", () => {
    input.value = input.defaultValue;
    show();
  });
  input.hidden = reset.hidden = false;
  show();
}

function moveCursor(path, x, y) {
  const [xScale, xShift, yScale, yShift] = path.dataset.mapping.split(" ").map(Number);
  const left = x * xScale + xShift;
  const dot = y === null ? "" : `M${left} ${y * yScale + yShift}h.1`;
  path.setAttribute("d", path.classList.contains("line") ? `M${left} 0V1000` : dot);
}

document.querySelectorAll(".slider").forEach(makeSlide);
