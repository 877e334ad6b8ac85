// The chart is one stop for the Tab key. The arrow keys move between its bars.

const barsOf = (element) => [...element.querySelectorAll(".bar")];
const leftOf = (bar) => parseFloat(bar.style.left);

/** The bar to which an arrow key leads from the focused one, or the first bar if none has the focus. */
export function barAfterKey(chart, key) {
  const bar = document.activeElement.closest(".bar");
  if (!bar) return chart.querySelector(".bar");
  const step = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const inRow = barsOf(bar.closest(".row")).toSorted((one, other) => leftOf(one) - leftOf(other));
    return inRow[inRow.indexOf(bar) + step];
  }
  const lanes = [...chart.querySelectorAll(".lane:has(.bar)")];
  const next = lanes[lanes.indexOf(bar.parentElement) + step];
  const distance = (other) => Math.abs(leftOf(other) - leftOf(bar));
  return next && barsOf(next).toSorted((one, other) => distance(one) - distance(other))[0];
}
