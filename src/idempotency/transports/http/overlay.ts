/**
 * Methods laid over a response's own. Nest keeps each response until a full garbage collection, and
 * with it all that its methods can reach, so they are taken off once their work is done. The
 * recorder's test shows it kept alive otherwise.
 */
export class Overlay<Methods extends object> {
  /** What the response had before. */
  readonly beneath = {} as Methods;

  constructor(
    private readonly target: Methods,
    private readonly methods: Methods,
  ) {
    for (const name in methods) {
      this.beneath[name] = target[name];
      target[name] = methods[name];
    }
  }

  /** A method that others have wrapped in turn must stay, and go on working. */
  lift(): void {
    const { target, methods, beneath } = this;
    for (const name in methods) if (target[name] === methods[name]) target[name] = beneath[name];
  }
}
