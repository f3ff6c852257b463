/** The checksum that a zip holds for each file. Browsers offer none. */

// Small enough that the page stays responsive between two slices.
const SLICE_BYTES = 2 ** 21;

const TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

export async function crc32(blob, signal) {
  let crc = -1;
  for (let start = 0; start < blob.size; start += SLICE_BYTES) {
    signal.throwIfAborted();
    const slice = blob.size > SLICE_BYTES ? blob.slice(start, start + SLICE_BYTES) : blob;
    crc = update(crc, new Uint8Array(await slice.arrayBuffer()));
  }
  return ~crc >>> 0;
}

function update(start, bytes) {
  let crc = start;
  for (let n = 0; n < bytes.length; n++) crc = TABLE[(crc ^ bytes[n]) & 0xff] ^ (crc >>> 8);
  return crc;
}
