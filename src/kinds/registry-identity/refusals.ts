/** Under write-only access, these messages are how the controller learns whose a Secret is. */
export const REFUSALS = {
  otherPair: "an identity's Secret may not pass to another account or identity",
  earlierAccount: "an identity's Secret may not pass to a later account of the same name",
};
