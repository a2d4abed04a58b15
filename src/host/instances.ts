/** Holds one instance of each class that it is asked for, such as a cache that all threads share. */
export class Instances {
  private readonly byClass = new Map<unknown, unknown>();

  of<T>(Class: new () => T): T {
    return this.byClass.getOrInsertComputed(Class, () => new Class()) as T;
  }
}
