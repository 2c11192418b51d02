// What the browser keeps for the page. A browser may forbid that, or be full, and the page must work all the same.

class Store {
  #name;

  constructor(name) {
    this.#name = name;
  }

  get(key) {
    return this.#use((storage) => JSON.parse(storage.getItem(key)), null);
  }

  // Whether it was kept.
  set(key, value) {
    return this.#use((storage) => storage.setItem(key, JSON.stringify(value)) ?? true, false);
  }

  remove(key) {
    this.#use((storage) => storage.removeItem(key));
  }

  keys(prefix) {
    return this.#use((storage) => Object.keys(storage).filter((key) => key.startsWith(prefix)), []);
  }

  #use(action, otherwise) {
    try {
      return action(window[this.#name]);
    } catch {
      return otherwise;
    }
  }
}

export const forThisTab = new Store("sessionStorage");
export const forGood = new Store("localStorage");

const finished = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function useFiles(action) {
  const opening = indexedDB.open("quarterturn");
  opening.onupgradeneeded = () => opening.result.createObjectStore("files");
  return finished(action((await finished(opening)).transaction("files", "readwrite").objectStore("files")));
}

// The file that was loaded last, which is too large for the other two.
export const lastFile = {
  get: () => useFiles((files) => files.get("last")).catch(() => null),
  set: (file) => useFiles((files) => files.put(file, "last")).catch(() => null),
};
