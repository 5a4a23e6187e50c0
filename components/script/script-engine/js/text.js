(/** @type {Host} */ host) => {
  const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

  /** @param {Uint8Array[]} chunks */
  function join(chunks) {
    const whole = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
    chunks.reduce((offset, chunk) => (whole.set(chunk, offset), offset + chunk.length), 0);
    return whole;
  }

  /** How many bytes at the end begin a character that is not finished. @param {Uint8Array} bytes */
  function unfinished(bytes) {
    for (let count = 1; count <= 3; count++) {
      const byte = bytes.at(-count) ?? 0;
      if (byte >> 6 !== 0b10) return Math.clz32(~byte << 24) > count ? count : 0;
    }
    return 0;
  }

  class TextEncoder {
    encode(text = "") {
      return host.encode(String(text));
    }
  }

  class TextDecoder {
    /** @type {Uint8Array} */
    #rest = new Uint8Array();

    constructor(label = "utf-8") {
      if (!/^utf-?8$/i.test(label)) throw new RangeError("only UTF-8 can be decoded");
    }

    /** @param {Uint8Array | ArrayBuffer} input */
    decode(input = new Uint8Array(), { stream = false } = {}) {
      const bytes = join([this.#rest, new Uint8Array(input)]);
      const end = bytes.length - (stream ? unfinished(bytes) : 0);
      this.#rest = bytes.slice(end);
      return host.decode(bytes.subarray(0, end));
    }
  }

  /** @param {string} text */
  function btoa(text) {
    if (/[\u0100-\uffff]/.test(text)) throw new RangeError("btoa takes only characters up to U+00FF");
    return String(text).replace(/.{1,3}/gs, (group) => {
      const bits = (group.charCodeAt(0) << 16) | (group.charCodeAt(1) << 8) | group.charCodeAt(2);
      return [18, 12, 6, 0].map((shift, at) => (at > group.length ? "=" : DIGITS[(bits >> shift) & 63])).join("");
    });
  }

  /** @param {string} base64 */
  function atob(base64) {
    const digits = base64.replace(/\s/g, "").replace(/==?$/, "");
    if (/[^A-Za-z\d+/]/.test(digits) || digits.length % 4 === 1) throw new SyntaxError("it is not base64");
    return digits.replace(/.{2,4}/g, (group) => {
      const bits = [...group.padEnd(4, "A")].reduce((sum, digit) => (sum << 6) | DIGITS.indexOf(digit), 0);
      return String.fromCharCode(bits >> 16, (bits >> 8) & 255, bits & 255).slice(0, group.length - 1);
    });
  }

  return { TextEncoder, TextDecoder, atob, btoa, join };
};
