export interface IdeaMethod {
  name: string;
  steps: string;
  /** The tools that supply its material. */
  tools: string[];
}

/** Ways for a model or a person to get new ideas out of the notes. The thinking is left to them. */
export const IDEA_METHODS: readonly IdeaMethod[] = [
  {
    name: "Carry a solution across",
    steps: "Take two alike notes from different folders. Ask what one has solved that the other still struggles with.",
    tools: ["bridge_candidates"],
  },
  {
    name: "Suppose the opposite",
    steps:
      "Pick a claim marked absolute or causal. Assume it false, and look for notes that would then make more sense.",
    tools: ["extract_claims", "relevant_notes"],
  },
  {
    name: "Set claims side by side",
    steps:
      "Gather the claims of several notes on one topic. Where two disagree, name the condition under which each holds.",
    tools: ["relevant_notes", "extract_claims"],
  },
  {
    name: "Follow the missing word",
    steps:
      "Ask a question that matters. For each word that no note supports, say what reading or trial would supply it.",
    tools: ["coverage_gap"],
  },
  {
    name: "Write the wanted note",
    steps: "Take the name that most links ask for and no note has. Draft it from what the linking notes expect of it.",
    tools: ["find_gaps", "relevant_notes"],
  },
  {
    name: "Revisit an old conclusion",
    steps:
      "Take a stale note's figures and premises. Check each against newer notes, and see what has become possible.",
    tools: ["maintenance_report", "extract_claims"],
  },
];
