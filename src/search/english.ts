const words = (list: string) => list.trim().split(/\s+/);

/** Words that say little of a text's topic. They are indexed, and searched only when a query has nothing else. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  words(`
    a an the this that these those some any each every all both either neither such other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    what which who whom whose when where why how
    am is are was were be been being have has had having do does did doing done
    will would shall should can could may might must
    and or but nor so yet if then than because as while until though although whether
    of at by for with about against between into through during before after above below
    to from up down in out on off over under again there here
    no not only very too just also more most much many s t d m ll re ve`),
);

/** Forms that no suffix rule reaches. One that is as often another word (left, rose, bit, lay) is not listed. */
const IRREGULAR = `
  become:became begin:began,begun bend:bent bite:bitten blow:blew,blown break:broke,broken bring:brought build:built
  burn:burnt buy:bought catch:caught choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn dream:dreamt
  drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found
  flee:fled fly:flew,flown forget:forgot,forgotten forgive:forgave,forgiven freeze:froze,frozen get:got,gotten
  give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept
  know:knew,known lead:led learn:learnt lend:lent lose:lost make:made mean:meant meet:met overcome:overcame pay:paid
  ride:rode,ridden ring:rang,rung run:ran say:said see:saw,seen seek:sought sell:sold send:sent shake:shook,shaken
  shoot:shot show:shown sing:sang,sung sink:sank,sunk sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood
  steal:stole,stolen strike:struck swim:swam,swum take:took,taken teach:taught tear:tore,torn tell:told think:thought
  throw:threw,thrown understand:understood wake:woke,woken wear:wore,worn win:won write:wrote,written
  child:children foot:feet knife:knives man:men mouse:mice person:people shelf:shelves tooth:teeth wife:wives
  woman:women`;

export const BASE_FORMS: ReadonlyMap<string, string> = new Map(
  words(IRREGULAR).flatMap((line) => {
    const [base = "", ...forms] = line.split(/[:,]/);
    return forms.map((form) => [form, base] as const);
  }),
);
