// What holds for every dialog of the board.

/** The dialog that was on top when the present run of clicks began. */
let dialogAtFirstClick = null;

/** While a dialog is open, every click is its own, also one on its backdrop. */
const dialogOf = (event) => event.target.closest("dialog");

/** If the first click of two opened or closed a dialog, the second would hit whatever now lies under the pointer. */
function ignoreStrayClick(event) {
  if (event.detail === 1 && event.type === "mousedown") dialogAtFirstClick = dialogOf(event);
  if (event.detail < 2 || dialogOf(event) === dialogAtFirstClick) return;
  event.preventDefault();
  event.stopPropagation();
}

function closeOnBackdrop(event) {
  const { target } = event;
  if (target.matches("dialog.sheet") && event.clientX < target.offsetLeft) target.close();
}

export function watchDialogs() {
  addEventListener("mousedown", ignoreStrayClick, { capture: true });
  addEventListener("click", ignoreStrayClick, { capture: true });
  addEventListener("click", closeOnBackdrop);
}
