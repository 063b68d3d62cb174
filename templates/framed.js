// A framed page is dark where the text around it is light, unless its author chose a theme.

const { dataset } = document.documentElement;
const isChosen = "theme" in dataset;
let ink = "";

addEventListener("message", ({ source, data }) => {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d"); // reads any CSS colour
  if (isChosen || !pixel || source !== parent || (data?.treevizInk ?? ink) === ink) return;
  pixel.fillStyle = ink = data.treevizInk;
  pixel.fillRect(0, 0, 1, 1);
  dataset.theme = pixel.getImageData(0, 0, 1, 1).data[1] > 150 ? "dark" : "light";
});
