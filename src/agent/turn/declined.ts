// The errors with which a refusal reaches the model.
import { UserError } from "../../host/errors.ts";

/** A person, a hook or a policy said no. The message tells the model why. */
export class Declined extends UserError {}

export class DeclinedByUser extends Declined {
  /** `reason` holds the person's own words, if they gave any. */
  constructor(
    refusal: string,
    readonly reason: string | undefined,
  ) {
    super(reason ? `${refusal} They said: ${reason}` : refusal);
  }
}
