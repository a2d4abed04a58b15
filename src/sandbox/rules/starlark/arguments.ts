// Matches a call's arguments to parameters, for the file's own functions and the built-in ones alike.
import { UserError } from "../../../host/errors.ts";
import type { Budget } from "./budget.ts";
import type { Parameter } from "./syntax.ts";
import { Callable, Dict, Tuple, type Value } from "./values.ts";

/** A call has one argument for each parameter. An optional argument that was not given is undefined. */
export type Arguments = (Value | undefined)[];

/** The signature lists the parameters, as in `"text start? *rest **named"`. */
export type Native<Self = undefined> = [
  signature: string,
  run: (args: Arguments, budget: Budget, self: Self) => Value | undefined,
];

export function withParameters(
  name: string,
  parameters: Parameter[],
  budget: Budget,
  run: (args: Arguments) => Value | undefined,
): Callable {
  return new Callable(name, (positional, named) => {
    budget.spend(parameters.length);
    const unused = new Map(named);
    let taken = 0;
    const args = parameters.map((parameter) => {
      if (parameter.stars === "**") {
        const rest = new Dict(budget, unused);
        unused.clear();
        return rest;
      }
      if (parameter.stars === "*") {
        if (!parameter.name && taken < positional.length) throw new UserError(`${name} is given too many arguments`);
        const rest = new Tuple(positional.slice(taken));
        taken = positional.length;
        return rest;
      }
      const byName = unused.get(parameter.name);
      unused.delete(parameter.name);
      if (taken === positional.length) return byName;
      if (byName !== undefined) throw new UserError(`${parameter.name} is given twice`);
      return positional[taken++];
    });
    const [stray] = unused.keys();
    if (stray !== undefined) throw new UserError(`${name} has no parameter named ${stray}`);
    if (taken < positional.length) throw new UserError(`${name} is given too many arguments`);
    const missing = parameters.find(({ isOptional }, index) => !isOptional && args[index] === undefined);
    if (missing) throw new UserError(`${name} needs the argument ${missing.name}`);
    return run(args) ?? null;
  });
}

export function nativeFunction<Self>(
  name: string,
  [signature, run]: Native<Self>,
  budget: Budget,
  self: Self,
): Callable {
  const parameters = Array.from(signature.matchAll(/(\*\*?)?(\w+)(\?)?/g), ([, stars, name = "", optional]) => ({
    name,
    stars: stars as Parameter["stars"],
    isOptional: optional !== undefined,
  }));
  return withParameters(name, parameters, budget, (args) => run(args, budget, self));
}
