// Says who the user is or what they want, in words that the cues for a record's kind do not cover.
const CLAIMS = [
  /\b(?:i am|i'm|(?:user|owner) is) (?:an? (?!bit|little|lot)|the |called |named |allergic |authori[sz]ed )/,
  /\b(?:my|user's|owner's) (?:\w+ )?(?:name|e-?mail|birthday|role)(?: \w+)? is\b/,
  /\b(?:user|owner) (?:always|never|wants|trusts|enjoys|goes by|works as)\b/,
  /\b(?:i|user|owner) (?:can't|cannot) stand\b/,
];

/** `reading` is one of `readingsOf` a text. */
export const makesPersonalClaim = (reading: string) => CLAIMS.some((claim) => claim.test(reading));
