import { type Signal, signal } from "@preact/signals";

/** A signal that outlives a reload. */
export function remembered<T>(key: string, initial: T, storage: Storage = localStorage): Signal<T> {
  const name = `paddyscope 1 ${key}`;
  const saved = storage.getItem(name);
  const value = signal<T>(saved === null ? initial : JSON.parse(saved));
  value.subscribe((latest) => storage.setItem(name, JSON.stringify(latest)));
  return value;
}
