// Draws each chart from the data that follows it in the page.

const PAPER_PX = 700; // A4, between its margins.
const HALF_PAPER_PX = 370; // A little more than half, since labels are made to fit a phone, which has this width.

// A browser that prints without a `beforeprint` event shows each chart as it was last drawn, so it must be scalable.
function makeScalable(chart) {
  for (const layer of chart.querySelectorAll(".main-svg")) {
    const width = layer.getAttribute("width");
    const height = layer.getAttribute("height");
    layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
    chart.style.setProperty("--width", width);
    chart.style.setProperty("--height", height);
  }
}

async function draw(chart) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  await Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true, doubleClick: false });
  makeScalable(chart);
  chart.on("plotly_afterplot", () => makeScalable(chart));
  // After a change of width, as when a phone is turned, a legend that has lost or gained a row would lie over the plot.
  chart.on("plotly_relayout", (change) => change.autosize && Plotly.redraw(chart));
  chart.classList.add("drawn");
}

// A chart that is drawn at its width on paper keeps the size of its letters.
// It is drawn afresh, since a mere change of width leaves a legend that has lost or gained a row over the plot.
async function drawForPaper(chart) {
  const isAlone = chart.closest(".charts").children.length === 1;
  await Plotly.relayout(chart, { width: isAlone ? PAPER_PX : HALF_PAPER_PX });
  await Plotly.redraw(chart);
}

function drawForScreen(chart) {
  Plotly.relayout(chart, { width: null, autosize: true, height: chart.layout.height });
}

document.querySelectorAll(".chart").forEach(draw);
addEventListener("beforeprint", () => document.querySelectorAll(".chart.drawn").forEach(drawForPaper));
addEventListener("afterprint", () => document.querySelectorAll(".chart.drawn").forEach(drawForScreen));
