// Finds the largest size at which the model card prints on one A4 page, down to 4 points.
function fitCard() {
  const [width, height, smallest] = [702, 995, 0.37];
  const { body, documentElement: root } = document;
  const fits = (zoom) => {
    body.style.cssText = `width: ${width / zoom}px; zoom: 1`;
    const isTooWide = [...document.querySelectorAll(".scroll, .printed, .description table")].some(
      (element) => element.scrollWidth > element.clientWidth + 1,
    );
    return !isTooWide && body.offsetHeight * zoom <= height;
  };
  let zoom = 0.82;
  asPrinted(() => {
    while (zoom > smallest && !fits(zoom)) zoom -= 0.02;
    body.style.cssText = "";
  });
  // A card that needs a second page anyway keeps its usual size.
  if (zoom > smallest) root.style.setProperty("--print-zoom", zoom.toFixed(2));
}

// Runs `measure` with the page's own rules for print turned on, and those for screens off.
function asPrinted(measure) {
  const rules = [...document.querySelectorAll("style")].flatMap(({ sheet }) => [...sheet.cssRules]);
  const queries = rules.filter((rule) => rule.media).map(({ media }) => [media, media.mediaText]);
  queries.forEach(([media, text]) => (media.mediaText = text.includes("print") ? "all" : "not all"));
  measure();
  queries.forEach(([media, text]) => (media.mediaText = text));
}

if (document.getElementById("model-card")) addEventListener("load", fitCard);
