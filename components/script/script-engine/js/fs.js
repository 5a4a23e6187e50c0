(/** @type {Host} */ host) => {
  const MAX_TEXT_BYTES = 16 << 20;
  const ctx = host.context();

  return {
    /** @param {string} path */
    async readText(path) {
      const bytes = await ctx.fs.read(path, 0, MAX_TEXT_BYTES + 1);
      if (bytes.length > MAX_TEXT_BYTES) {
        throw new RangeError(`${path} is larger than ${MAX_TEXT_BYTES} bytes; read it in parts with ctx.fs.read`);
      }
      return host.decode(bytes).replace(/^\uFEFF/, "");
    },

    /** @type {(path: string, text: string) => Promise<void>} */
    writeText: async (path, text) => ctx.fsWriter.write(path, host.encode(text)),
  };
};
