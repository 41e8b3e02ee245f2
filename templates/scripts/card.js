// Find the largest size at which the model card prints on one A4 page, down to 4 points.
function fitCard() {
  const [width, height, smallest] = [702, 995, 0.37];
  const root = document.documentElement;
  root.classList.add("measuring");
  const fits = (zoom) => {
    document.body.style.width = `${width / zoom}px`;
    const isTooWide = [...document.querySelectorAll(".scroll, .description table")].some(
      (element) => element.scrollWidth > element.clientWidth + 1,
    );
    return !isTooWide && document.body.offsetHeight * zoom <= height;
  };
  let zoom = 0.82;
  while (zoom > smallest && !fits(zoom)) zoom -= 0.02;
  document.body.style.width = "";
  root.classList.remove("measuring");
  // A card that needs a second page anyway keeps its usual size.
  if (zoom > smallest) root.style.setProperty("--print-zoom", zoom.toFixed(2));
}

if (document.getElementById("model-card")) addEventListener("load", fitCard);
