/** Every change to the policy is shown, with its diff and its impact, before it is saved. */
import { call } from "./backend";
import type { PolicyEdit, Proposal } from "./generated/api";

export interface Change extends Omit<Proposal, "diff"> {
  title: string;
  /** It holds the draft's changes, so saving it ends the draft. */
  fromDraft?: boolean;
}

class Review {
  change = $state.raw<Change>();

  async propose(title: string, proposal: Promise<Omit<Change, "title">>): Promise<void> {
    this.change = { title, ...(await proposal) };
  }

  edit(title: string, edit: PolicyEdit): Promise<void> {
    return this.propose(title, call("edit_policy", { edit }));
  }

  close = (): void => {
    this.change = undefined;
  };
}

export const review = new Review();
