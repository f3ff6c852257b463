/** Unsaved boxes. They outlive a reload, a visit to another screen and a refused key. */

/** `picture` is any text that names it. */
export function draftOf(collection, picture) {
  const key = `draft ${collection.name} ${collection.info.created_at} ${picture}`;
  return {
    read: () => JSON.parse(sessionStorage.getItem(key)),
    write: (draft) => sessionStorage.setItem(key, JSON.stringify(draft)),
    discard: () => sessionStorage.removeItem(key),
  };
}
