// This is added to a report that the workbench shows in a frame. The frame would keep a dropped file to itself.

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  parent.postMessage({ dropped: [...event.dataTransfer.files] }, "*");
});
