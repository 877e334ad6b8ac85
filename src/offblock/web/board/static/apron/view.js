// The Stands view.

export const view = {
  name: "stands",
  subject: "airport",
  titleCode: "apron.view",
  open: () => ({ heading: null, fault: null, flights: new Map(), close() {} }),
  show() {},
};
