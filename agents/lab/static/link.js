// Sends intents to Python one at a time, so that a slow answer never builds up a backlog.

/** @import { Intent, Reply } from "./view.js" */
/** @typedef {{intent: Intent, key?: string, done: (reply: Reply | null) => void}} Request */

export class Link {
  /** @type {Request[]} The first has been sent. */
  #queue = [];
  /** @type {object | null} Stands for the repetition that is under way. */
  #playing = null;
  #prefix = Math.random().toString(36); // Every view of a widget hears every reply.
  #count = 0;

  /** @param {(intent: Intent) => void} post @param {() => void} changed */
  constructor(post, changed) {
    this.post = post;
    this.changed = changed;
    this.waitingSince = Infinity;
  }

  /**
   * An intent with a `key` replaces an unsent one with the same key, keeping its `states`.
   * @param {Intent} intent
   * @param {string} [key]
   * @returns {Promise<Reply | null>} Null if it was replaced, or the connection was lost.
   */
  send(intent, key) {
    return new Promise((done) => {
      const last = this.#queue.slice(1).at(-1);
      if (key && last?.key === key && last.intent.gesture === intent.gesture) {
        const [earlier, later] = [last.intent.states, intent.states];
        if (Array.isArray(earlier) && Array.isArray(later)) later.unshift(...earlier);
        this.#queue.pop()?.done(null);
      }
      if (this.#queue.push({ intent, key, done }) === 1) this.#postNext();
    });
  }

  /** Stop any repetition, and send this. @param {Intent} intent */
  instead(intent) {
    this.stop();
    this.send(intent);
  }

  /** @param {Reply} reply */
  receive(reply) {
    if (reply.id !== this.#prefix + this.#count) return;
    this.#queue.shift()?.done(reply);
    this.#postNext();
  }

  /** Forget what has not been answered. */
  drop() {
    for (const request of this.#queue.splice(0)) request.done(null);
    this.#postNext();
    this.stop();
  }

  /** @param {string} key */
  isPending(key) {
    return this.#queue.some((request) => request.key === key);
  }

  get isPlaying() {
    return this.#playing !== null;
  }

  /**
   * Repeat an intent until Python says that it has finished, or until `stop`.
   * @param {(seconds: number) => Intent} next Is given the time since the one before.
   * @param {() => number} interval The least time between two, in milliseconds.
   */
  async play(next, interval) {
    const token = (this.#playing = {});
    this.changed();
    for (let before = performance.now(); this.#playing === token;) {
      const now = performance.now();
      const reply = await this.send(next((now - before) / 1000));
      if (this.#playing === token && (!reply || reply.finished)) this.stop();
      const spare = now + interval() - performance.now();
      if (spare > 0) await new Promise((wake) => setTimeout(wake, spare));
      before = now;
    }
  }

  stop() {
    this.#playing = null;
    this.changed();
  }

  #postNext() {
    const [request] = this.#queue;
    this.waitingSince = request ? performance.now() : Infinity;
    if (request) this.post({ ...request.intent, id: this.#prefix + ++this.#count });
  }
}
