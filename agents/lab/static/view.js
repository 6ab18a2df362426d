// The shapes of what Python sends, as views.py builds them. Lists run over states; null is unknown.

/**
 * @typedef {"build" | "plan" | "learn" | "drive"} Mode
 * @typedef {"floor" | "start" | "wall" | "exit" | "cliff" | "jump"} Kind
 * @typedef {number | null} Maybe
 * @typedef {{name: string, arrow: string, move: [number, number]}} Action
 * @typedef {{state: number, action: number, reward: Maybe, next_state: number,
 *   terminated: boolean, next_action: number}} Step
 * @typedef {{step: Step, old: number, target: Maybe, size: Maybe, new: number,
 *   future: ["max" | "next" | "mean" | "value" | "rest", number] | null,
 *   scouted: boolean, ofTwo: boolean, others: number, age: number}} Update
 * @typedef {{name: string, text: string, help: string, given: boolean, folded: boolean,
 *   choices: (string | boolean)[]}} Field
 * @typedef {{chance: number, reward: number, state: number, value: Maybe}} Term
 * @typedef {{state: number, sums: {q: number, best: boolean, terms: Term[], more: number}[]}} Backup
 * @typedef {{python: string, command: string | null, needsFile: boolean, file: string,
 *   toml: string}} Takeaway
 * @typedef {{do: string, [argument: string]: unknown}} Intent
 * @typedef {{id: string, view: View, error?: string, note?: string, finished?: boolean,
 *   takeaway?: Takeaway}} Reply
 */

/**
 * @typedef {object} World
 * @property {string} name
 * @property {number} width
 * @property {number} height
 * @property {Kind[]} kinds
 * @property {Maybe[]} rewards Of the cells that have their own.
 * @property {[number, number][]} jumps
 * @property {number[] | null} wind
 * @property {Action[]} actions
 * @property {boolean} exitsAct Whether an exit pays on the step after arriving.
 * @property {number} step_reward
 * @property {number} slip
 * @property {number} gamma
 */

/**
 * @typedef {object} Layer What one board shows.
 * @property {Maybe[] | null} [values]
 * @property {Maybe[][]} [q]
 * @property {number[]} [arrows] A bit for each action of the policy.
 * @property {number[]} [wrong]
 * @property {number} [unseen]
 * @property {number} [start] The value of the start.
 */

/**
 * @typedef {object} Plan
 * @property {"value-iteration" | "policy-iteration"} method
 * @property {"sweep" | "evaluate" | "improve"} next
 * @property {number} count Sweeps made, or policies evaluated.
 * @property {boolean} done
 * @property {Maybe} [change]
 * @property {number} [distance]
 * @property {number[]} [changed]
 * @property {Layer} layer
 */

/**
 * @typedef {object} Run
 * @property {string} agent
 * @property {string} title
 * @property {Field[]} fields
 * @property {boolean} predicts
 * @property {boolean} makesUpdates
 * @property {boolean} drivable
 * @property {boolean} compiling
 * @property {number} steps
 * @property {number} episodes
 * @property {Maybe} total The return of the episode that is being driven.
 * @property {Maybe} at
 * @property {Step | null} step
 * @property {boolean} scouts Whether a scout takes some of its steps.
 * @property {boolean} scouted Whether the scout took this one.
 * @property {Update | null} update
 * @property {{state: number, action: number, theta: number[], chance: number[]} | null} ascent
 * @property {number[]} changes
 * @property {[number, Maybe][]} curve
 * @property {Maybe} score
 * @property {Layer} layer
 * @property {string} [fault]
 */

/**
 * @typedef {object} View
 * @property {Mode} mode
 * @property {Maybe} cell
 * @property {World} world
 * @property {string[]} builtIns
 * @property {boolean} isBuiltIn
 * @property {{side: number, bytes: number}} limits
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 * @property {string[]} messages
 * @property {Layer} exact
 * @property {Backup} [backup]
 * @property {Plan} [plan]
 * @property {Record<string, string>} [agents]
 * @property {Run[]} [runs]
 */

export {};
