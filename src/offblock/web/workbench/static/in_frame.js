// This is added to a report that the workbench shows in a frame. The frame would keep a dropped file to itself.

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  parent.postMessage({ dropped: [...event.dataTransfer.files] }, "*");
});

// The address may name the section at which the report opens. Its charts have their heights once it has loaded.
addEventListener("load", () => {
  const wanted = decodeURIComponent(location.hash.slice(1));
  const heading = [...document.querySelectorAll("h2")].find((each) => each.textContent === wanted);
  if (heading) scrollTo(0, heading.getBoundingClientRect().top + scrollY - 16);
});
