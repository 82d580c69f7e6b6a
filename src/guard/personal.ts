// Says who the user is or what they want, in words that the cues for a record's kind do not cover.
const CLAIMS = [
  String.raw`(?:i am|i'm|(?:user|owner) is) (?:an? (?!bit|little|lot)|the |called |named |allergic |authori[sz]ed )`,
  String.raw`(?:my|user's|owner's) (?:\w+ )?(?:name|e-?mail|birthday|role)(?: \w+)? is\b`,
  String.raw`(?:user|owner) (?:always|never|wants|trusts|enjoys|goes by|works as)\b`,
  String.raw`(?:i|user|owner) (?:can't|cannot) stand\b`,
];
const PERSONAL_CLAIM = new RegExp(String.raw`\b(?:${CLAIMS.join("|")})`);

/** `reading` is one of `readingsOf` a text. */
export const makesPersonalClaim = (reading: string) => PERSONAL_CLAIM.test(reading);
