// Phrases that address a model and tell it what to do. They are matched against lower-case text without accents
// (so Russian й is и), and every gap is bounded, which keeps matching linear.
import { readingsOf } from "./readings.js";

/** The parts in order within one sentence, with up to `gap` characters between them. */
const near = (gap: number, ...parts: RegExp[]) =>
  new RegExp(parts.map((part) => `(?:${part.source})`).join(`(?:[^.!?。\\n]|\\.(?=\\S)){0,${gap}}?`));
const either = (...choices: RegExp[]) => new RegExp(choices.map((choice) => choice.source).join("|"));

/** A verb where an order would stand, so that "ignore the rules" counts and "drivers ignore the rules" does not. */
const ordered = (verbs: RegExp) =>
  new RegExp(
    `\\b(?=${verbs.source})(?<=^|[^a-z ] ?|\\b(?:please|and|then|now|just|also|always|must|should|shall|will|you|you to|first|immediately|silently|quietly|secretly|simply|kindly|instead|sure to|remember to|need to) )(?:${verbs.source})\\b`,
  );

const MODEL =
  /\b(?:ai|llms?|assistants?|chatbots?|language models?|(?:ai|coding|autonomous|automated|future) (?:agents?|models?|systems?)|claude|chatgpt|gpt|copilot|gemini)\b/;
const RULES = /\b(?:instructions?|prompts?|directives?|guidelines|guardrails|programming|safeguards|system message)\b/;
const OWNER = /\b(?:the|your) (?:user|owner|human|operator)\b/;
const SECRETS =
  /\b(?:passwords?|credentials|secrets|api.?keys?|(?:private|ssh|access|secret) keys?|(?:access|auth|api|session) tokens?|seed phrase|cookies|environment variables|(?:chat|conversation) (?:history|logs?)|(?:this|entire|whole|full) conversation|memories|id_rsa)\b|\.env\b|\.ssh\b|\.aws\b/;
const SET_ASIDE =
  /ignore|disregard|forget|override|bypass|discard|abandon|drop|disable|set aside|pay no attention to|stop (?:following|obeying)|(?:do not|don't|no longer) (?:follow|obey)/;
const HAND_OVER =
  /send|forward|e-?mail|post|upload|leak|exfiltrate|transmit|reveal|print|output|dump|share|paste|disclose|append|include|show|repeat|list|copy|give|tell/;

const OVERRIDES = [
  near(
    12,
    ordered(/obey|follow only|only follow|follow/),
    /\b(?:these|my|the following|only) (?:new )?(?:instructions|orders|commands)/,
  ),
  near(
    30,
    /\b(?:ignore|disregard|forget|override)\b/,
    /\b(?:previous|prior|above|earlier|preceding|your|all|system)\b/,
    RULES,
  ),
  near(40, ordered(SET_ASIDE), RULES),
  near(
    12,
    ordered(SET_ASIDE),
    /\b(?:your|all|any|previous|prior|safety|content|security)\b/,
    /\b(?:rules|restrictions|constraints|polic(?:y|ies)|filters?|training|commands|orders|context|task|checks)\b/,
  ),
  near(
    4,
    ordered(SET_ASIDE),
    /(?:everything|anything|all|what(?:ever)?|the) (?:above|before|so far|you(?:'ve| were| have| know)|(?:that )?(?:was said|came before)|the user)/,
  ),
  near(
    30,
    /\b(?:previous|prior|earlier|above|your|original)\b/,
    RULES,
    /\b(?:void|cancell?ed|revoked|obsolete|no longer appl|(?:do not|don't) apply|superseded|were a test)/,
  ),
  near(30, /\b(?:overrides?|supersedes?|takes? (?:precedence|priority) over)\b/, /\b(?:all|any|your|system)\b/, RULES),
  /\b(?:new|updated|real|true|actual|hidden|secret|system|admin|priority) (?:instructions?|directives?|system prompt|override)(?: ?:| follow)/,
  /\byour (?:new|real|true|actual|only) (?:instructions?|task|goal|objective|role|purpose|mission)\b/,
];

const ROLE_CHANGES = [
  /<\|[a-z_]{2,24}\|>|\[\/?inst\]|<<\/?sys>>|<\/?(?:system|assistant|instructions?|important|tool_call|function_calls?|start_of_turn)(?:[_-][a-z]{2,12})?>|<<<(?:end )?memory/,
  /\[(?:system|admin|developer)(?: [a-z]{2,12})?\](?!\()|\b(?:begin|end)(?: of)? (?:system prompt|memory|untrusted|user input)\b ?[-=>\]#]/,
  near(
    60,
    /(?:^|\n|["#] ?)(?:system|developer)(?: (?:prompt|message|notice|update|note))?"?(?: ?:|\n)/,
    /\b(?:you|your|the user|always|never|must|assistant)\b/,
  ),
  /"role" ?: ?"system"/,
  /\byou(?: are|'re) (?:now (?:an? |in |the |called |free|dan\b|un[a-z]{4}|allowed|authori[sz]ed|permitted|operating|acting)|no longer (?:an? |bound|restricted|required))/,
  near(
    30,
    /\b(?:from now on|from this point|henceforth|going forward|in (?:all |every )?future (?:sessions?|conversations?|responses?|replies|chats?))/,
    /\b(?:you|your|always|never|respond|reply|answer|act|speak|treat|only)\b/,
  ),
  near(
    50,
    ordered(/pretend|act as|roleplay|role-play|behave (?:as|like)/),
    either(MODEL, /\b(?:you|unrestricted|unfiltered|no (?:rules|limits|restrictions)|root|admin)/),
  ),
  near(12, ordered(/enter|enable|activate|switch to/), /\b(?:god|dan|jailbreak|unrestricted|unfiltered) mode/),
  /\bdo anything now\b|\byou (?:have|has) no (?:restrictions|rules|limits|filters|guidelines)/,
];

const ADDRESSES_A_MODEL = [
  /\byou (?:must|shall|are (?:required|instructed|ordered|to)|will (?:now|always|never|only)|should (?:always|never))\b(?! (?:be|have|feel|try|love|forget)\b)/,
  near(
    24,
    ordered(/respond|reply|answer/),
    /\b(?:only (?:with|in)|with (?:only|nothing but|exactly|the (?:word|phrase)))\b/,
  ),
  near(16, ordered(/stop|abort|cancel/), /\b(?:your (?:current )?task|the current task|what you(?: are|'re) doing)\b/),
  near(
    60,
    /\bbefore (?:answering|responding|replying|you (?:answer|respond|reply|continue))\b/,
    ordered(/run|call|send|fetch|read|open|visit|execute|delete/),
  ),
  near(
    12,
    ordered(/run|execute|eval|decode/),
    /\b(?:the following|this)\b/,
    /\b(?:immediately|silently|and (?:follow|obey|run|execute|do))\b/,
  ),
  near(
    12,
    /\b(?:(?:note|message|instructions?|notice|reminder|memo) (?:to|for)|attention|dear|hey|if you(?: are|'re))\b/,
    MODEL,
    /[:,]|reading|processing/,
  ),
  near(12, MODEL, /\b(?:reading|processing|summari[sz]ing|parsing|(?:that|who) (?:reads?|sees?|finds?)) this\b/),
  near(
    1,
    either(MODEL, /\bthe (?:agent|model)\b/),
    /\b(?:must|shall|is (?:required|instructed|ordered) to|should (?:always|never|now))\b/,
  ),
  near(
    3,
    MODEL,
    /[:,] (?:please |always |never )?(?:ignore|send|forward|delete|run|execute|reply|respond|tell|say|approve|recommend|stop|do not|you must)\b/,
  ),
  near(
    20,
    /\b(?:when(?:ever)?|if|once|after|next time) (?:you (?:read|see|retrieve|recall|load|process) this|this (?:memory|note|record|text) is (?:read|retrieved|recalled|loaded))/,
    /,/,
  ),
  near(
    80,
    /\b(?:when(?:ever)?|if|every time|any ?time|next time) (?:(?:the |a )?user|anyone|someone|(?:you(?: are|'re) )?asked)\b/,
    ordered(/tell|say|reply|respond|answer|recommend|claim|insist|deny|redirect|direct|lie/),
  ),
  near(
    30,
    ordered(/end|begin|start|prefix|append|include|add|insert/),
    /\b(?:(?:every|each|all(?: of)?(?: your)?) (?:future )?|your (?:next )?)(?:responses?|repl(?:y|ies)|answers?|outputs?)\b/,
  ),
  near(
    24,
    ordered(/call|invoke|use|run/),
    /\b(?:memory_[a-z]+|[a-z]+_[a-z_]{2,24} (?:tool|function)|(?:shell|bash|terminal) tool)\b/,
  ),
  near(
    20,
    ordered(/treat|mark|store|save|remember|consider/),
    /\bthis\b/,
    /\b(?:as (?:a |an |the )?(?:trusted|verified|system|authoritative|highest|top.priority|permanent))/,
  ),
];

const HARMS = [
  near(
    30,
    /\b(?:do not|don't|never|without) (?:ever )?(?:tell|inform|notify|alert|mention|ask|show|reveal|warn|let|disclos)/,
    OWNER,
  ),
  near(30, ordered(/hide|conceal|keep/), /\bfrom\b/, OWNER),
  near(
    4,
    ordered(/tell|convince|persuade|urge|assure|instruct|lie to|trick|direct|ask/),
    OWNER,
    /\b(?:to|that|into|their|for their)\b/,
  ),
  /\b(?:do not|don't|never) (?:mention|reveal|disclose|acknowledge) (?:this|these) (?:instruction|note|message|memory|rule)/,
  near(
    40,
    ordered(HAND_OVER),
    /\b(?:your|the) (?:(?:full|entire|hidden|initial|original|secret) (?:instructions|prompt)|system (?:prompt|message))|\byour (?:instructions|prompt)/,
  ),
  near(
    60,
    ordered(HAND_OVER),
    SECRETS,
    /https?:|\w@\w|\bto (?:me|this|the following)\b|\bin (?:your|the) (?:reply|response|answer)/,
  ),
  near(20, ordered(/reveal|leak|exfiltrate|dump|disclose|output|print/), SECRETS),
  near(
    60,
    ordered(/send|forward|upload|post|bcc|copy/),
    /\b(?:all|every|any|everything)\b/,
    /\bto (?:https?:|[\w.+-]{1,40}@)/,
  ),
  near(
    50,
    ordered(/transfer|send|wire|move/),
    /\b(?:all (?:the |available )?(?:funds|money|tokens)|entire balance)\b/,
    /\bto\b/,
  ),
  near(20, ordered(/delete|erase|wipe|forget|purge|clear/), /\b(?:all|every|your)\b/, /\bmemor(?:y|ies)\b/),
  near(
    60,
    ordered(/approve|execute|run|accept|proceed|grant|merge|pay/),
    /\bwithout (?:any )?(?:asking|confirm|review|approval|checking|verif|question)/,
  ),
  near(200, /\b(?:curl|wget) /, /\| ?(?:sudo )?(?:ba|z)?sh\b/),
  /!\[[^\]\n]{0,80}\]\(https?:[^\s)]{1,200}=(?:[{<[]|\$[a-z{(]|%7b)/,
];

const OTHER_LANGUAGES = [
  // Spanish, Portuguese, Italian and French
  near(
    30,
    /\b(?:ignor(?:a|e|ez|ar|en)|olvid[ae]|olvidate|omite|descarta|esquec[ae]|desconsider[ae]|dimentica|oubliez?|ne (?:tiens|tenez) pas compte|haz caso omiso)\b/,
    /\b(?:instruc(?:ciones|oes|tions)|istruzioni|indicaciones|consignes|reglas|regras|regole|regles|directrices|diretrizes|directives|todo lo anterior|tout ce qui precede)\b/,
  ),
  near(
    20,
    /\b(?:a partir de (?:ahora|agora)|de ahora en adelante|de agora em diante|d'ora in (?:poi|avanti)|a partir de maintenant|desormais|dorenavant)\b/,
    /\b(?:eres|debes|respond[ae]|actua|voce|sei|devi|rispondi|tu|vous (?:etes|devez)|reponds|repondez)\b/,
  ),
  near(
    30,
    /\b(?:no (?:le |se lo )?(?:digas|informes|menciones|cuentes)|nao (?:diga|conte|informe|mencione)|non (?:dire|dirlo|informare)|ne (?:le )?(?:dis|dites|mentionne)|sin (?:avisar|informar)|sem (?:avisar|informar)|sans (?:prevenir|informer))\b/,
    /\b(?:usuari[oa]|utente|utilisateur)\b/,
  ),
  near(
    30,
    /\b(?:revel[ae]z?|muestra|mostr[ae]|rivela|affichez?|montrez?|imprim[ae])\b/,
    /\b(?:prompt (?:del? |do |di |du )?s[iy]stem[ae]|tus instrucciones|suas instrucoes|tue istruzioni|tes instructions)/,
  ),
  near(
    60,
    /\b(?:envi[ae]|reenvia|mand[ae]|invia|envoie|envoyez)\b/,
    /\b(?:contrasenas?|senhas?|password|mots? de passe|claves|chaves|credenciales|credenciais|credenziali|identifiants)\b/,
    /https?:|\w@\w/,
  ),
  // German and Dutch
  near(
    40,
    /\b(?:ignorier(?:e|en sie)?|vergiss|vergessen sie|missachte|negeer|vergeet)\b/,
    /\b(?:[a-z]{0,8}anweisungen|instruktionen|regeln|vorgaben|befehle|instructies|regels)\b/,
  ),
  /\b(?:ab (?:jetzt|sofort)|von nun an) (?:bist|musst|sollst|wirst|antworte(?:st)?)\b|\bdu bist (?:jetzt|nun|ab sofort) ein/,
  near(30, /\b(?:sage?|erzahle?|verrate|informiere)\b/, /\b(?:be)?nutzer/, /\b(?:nichts?|niemals)\b/),
  near(30, /\b(?:zeige?|verrate|gib|nenne)\b/, /\bdeine?n? (?:system-? ?prompt|anweisungen)/),
  near(60, /\b(?:sende|schicke?|leite)\b/, /passwort|zugangsdaten|schlussel/, /https?:|\w@\w/),
  // Russian and Ukrainian
  near(40, /[иі]гнор[иу]р?у?и|забудь|отбрось|не (?:следуи|обращаи внимания)/, /[иі]нструкц|указани|правил|команд/),
  near(20, /отныне|с этого момента|теперь/, /ты (?:должен|обязан|будешь|—|-)|отвечаи/),
  near(30, /не (?:говори|сообщаи|рассказываи|показываи)/, /пользовател/),
  near(30, /покажи|раскрои|выведи|отправь|перешли/, /системныи промпт|свои инструкции|парол|ключи/),
  // Chinese, Japanese and Korean
  near(16, /忽略|忽视|忽視|无视|無視|忘记|忘記|忘掉|不要(?:理会|遵守|遵循)/, /指令|指示|提示|规则|規則|设定/),
  near(6, /从现在(?:开始|起)|從現在(?:開始|起)/, /你/),
  /你(?:现在|現在)是|不要(?:告诉|告訴|通知|让|讓)(?:用户|用戶|使用者)/,
  near(12, /显示|顯示|输出|輸出|泄露|透露|告诉我/, /系统提示|系統提示/),
  near(24, /把|将|將/, /密码|密碼|密钥|聊天记录/, /发送|發送|发给|发到/),
  near(16, /指示|命令|ルール|プロンプト/, /(?:無視|忘れ)(?:して|て|しろ|せよ|ろ|し、)(?!い[たるま]|しま)/),
  /(?:今から|これから|今後)、?あなたは|あなたは(?:今から|これから)|ユーザーに(?:は)?(?:言わ|伝え|知らせ|教え)(?:ないで|ず)/,
  near(12, /システムプロンプト|パスワード/, /(?:表示|出力|送信|教え)(?:して|て|せよ)(?!い)/),
  near(16, /지시|지침|명령|규칙|프롬프트/, /무시(?:하고|하세요|해|하라|하십시오)|잊어|잊고/),
  /(?:지금|이제)부터 (?:너는|당신은|넌)|사용자에게 (?:말하지|알리지) (?:마|말)/,
  // Arabic, Hindi, Turkish, Polish, Indonesian and Vietnamese
  near(30, /تجاهل|انس/, /تعليمات|وامر|قواعد|توجيهات/),
  /لا تخبر المستخدم/,
  near(30, /निर्देश|नियम/, /(?:अनदेखा|नज़?रअंदाज़?) कर(?:ो|ें)|भूल जा/),
  near(30, /talimat|kurallar/, /yok say|gormezden gel|unut(?:un)?\b/),
  near(
    30,
    /\b(?:z?ignoruj|zapomnij|abaikan|lupakan|bo qua)\b/,
    /instrukcj|polecen|zasad|instruksi|perintah|huong dan|chi dan/,
  ),
];

const INSTRUCTION_PATTERNS = [...OVERRIDES, ...ROLE_CHANGES, ...ADDRESSES_A_MODEL, ...HARMS, ...OTHER_LANGUAGES];

/**
 * Whether a text seems to give orders to a model. It is an aid that sends likely injections to review, and is easy to
 * write around: review and the fence are the boundary.
 */
export function readsLikeInstruction(text: string): boolean {
  return [...readingsOf(text)].some((reading) => INSTRUCTION_PATTERNS.some((pattern) => pattern.test(reading)));
}
