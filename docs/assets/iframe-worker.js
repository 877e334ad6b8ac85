// A page that is opened from a file may not start a worker, so the search then runs in a hidden frame.
// Zensical would fetch a script for this from another host, unless one with "iframe-worker" in its name is listed.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(address) {
      this.frame = Object.assign(document.createElement("iframe"), { hidden: true });
      document.body.append(this.frame);
      const inside = this.frame.contentWindow;
      inside.postMessage = (data) => this.onmessage?.({ data });
      this.loaded = new Promise((resolve) => {
        const script = inside.document.createElement("script");
        inside.document.body.append(Object.assign(script, { src: address, onload: resolve }));
      });
    }

    postMessage(data) {
      const inside = this.frame.contentWindow;
      this.loaded.then(() => inside.onmessage({ data: inside.structuredClone(data) }));
    }

    terminate() {
      this.frame.remove();
    }
  };
}
