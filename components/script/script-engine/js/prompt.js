(/** @type {Host} */ host) => ({
  /** @param {import("tenon").PromptSection} section */
  section({ name, text, order = 100 }) {
    const registered = host.context().promptRegistry.register(name, order, text);
    host.hold(registered);
    return host.disposer(() => {
      const disposed = registered.then((handle) => handle.dispose());
      host.hold(disposed);
      return disposed;
    });
  },
});
