# What each column means, for docs/reference.py. A key has one or more names, in which * stands for
# any text. A table's own meanings come before the shared ones.

shared:
  model: The model's name.
  group: The value of the column that `by` names, such as a task. With `by="all"` it is `All`.
  benchmark: The benchmark's name. A table of your own has `custom`.
  domain: The family of tasks that the task belongs to, such as Math.
  task: The task's name.
  problem: The problem's id within its task.
  row: The problem's position in its task, counted from 0.
  repeat: The number of the repeat, counted from 0.
  view: The view that was shown, such as `image` or `latex`. Views that were shown together are joined by `+`.
  modality: What the view holds, which is `text`, `image`, `both` or `none`.
  method: The [method or control](../why-a-gap.md). An ordinary trial has `direct`.
  variant: The [variant](../is-my-gap-real.md). An ordinary trial has `plain`.
  method_kind: Whether the method tries to do well (`method`), changes what is shown (`control`) or asks what the image shows (`transcript`).
  level: The size of a generated problem, from 1 to 5.
  truth: The label. A choice is its option's text, and yes is `True`.
  text_view image_view: The views that were compared.
  problems: The number of problems.
  scored: The number of problems that have a score.
  pairs: The number of problems that have a score on both sides.
  score: The mean score of the problems that have one.
  text image: The accuracy of each side on the pairs. Where there is no pair, each side has its own accuracy.
  gap: The text accuracy minus the image accuracy.
  difference: The first side minus the second, on the pairs.
  low high: The ends of the estimate's interval. They hold whichever way the replies with no score fall.
  min max: The score if all the trials with no score, failed calls included, were wrong, or were right.
  p: The p-value of the exact McNemar test, in the least favourable case for the replies with no score.
  p_holm: The p-value after Holm's correction over all the rows of this table.
  unjudged: The number of problems with a reply that is unread, cut off or blocked, on either side.
  text_only image_only a_only b_only: The number of pairs on which that side scores higher.
  unpaired: The number of problems that were left out for want of a score on both sides.
  same_request: The number of problems for which both sides made the same request, and so cannot differ.
  differs: The settings in which the two sides differ, apart from what is compared. If there are any, the comparison is blank.
  text_length image_length: The mean length of that side's replies, in characters.
  reviews: The number of blind reviews of this row's trials. This column and the next are there only if the folder has some.
  corrected corrected_low corrected_high: The estimate and its interval, corrected for the grader's errors. They are blank with under ten reviews on a side.
  more_reviews: How many more blind reviews would give a corrected estimate or, if there is one, narrow its interval by a quarter. It is blank if no number would.
  agreement: The share of pairs with the same answer on both sides. A missing answer agrees with nothing.
  optimistic: Whether the best text view was picked on these same problems, which flatters the text side.
  gap_min gap_max: The gap if all the trials with no score, failed calls included, went one way, or the other.
  fragile: Whether the trials with no clear answer, declined ones included, could change whether the interval excludes 0, or could move the gap out of it.
  detectable: The smallest gap that the test finds four times in five, with this many pairs and this share of pairs that differ.
  chance: What a guess among the options scores. An open answer has 0, but IsoBench's breakpoints and maximum flow have a value that follows from their labels.
  majority: The score of always giving each task's commonest label, or its commonest letter.
  unreadable *_unreadable: The number of trials with the status `no_answer`, in which the model declined or hedged. They score 0.
  cut_off *_cut_off: The number of trials whose reply was cut off at the token limit.
  refused *_refused: The number of trials whose reply the provider blocked or marked as a refusal.
  failed *_failed: The number of trials whose call failed or has not been made.
  "*_unjudged": The number of trials whose reply neither the rules nor a model has settled.

load_results:
  primary: Whether this is the task's default text view, or the image view that its benchmark names.
  imported: Whether the reply came from a table or from another tool's log.
  setup: How the model was asked, as JSON. Two trials of one model are paired only if this agrees.
  caveats: What every table and figure of this trial must say, such as that its problem was generated.
  stop_at: The goal of a run that could stop early. Other runs lack this column.
  draw: The problem's place in the random order of such a run, from 0 to 1.
  status: "[What became of the trial](../reading-answers.md#what-has-a-score)."
  reply: The reply's full text. `replies=False` leaves this column out.
  answer: What was read from the reply, in the same form as `truth`.
  score: The score, from 0 to 1. It is missing if it is not known.
  decided_by: Who gave the verdict, which is a `rule`, a `model`, a `person` or an imported `log`.
  rule: The rule that read the answer, or the reason why there is no score.
  span: The positions of the characters in the reply that were read as the answer.
  question: The problem's question. `replies=False` leaves this column out.
  truth_letter: The letter of the right option.
  flag: The doubt about the label. It is an audit's finding, or `review` for a person's flag.
  note: What a person wrote about the reply or the label in the explorer.
  overruled: Whether a person changed the verdict.
  redrawn: Whether isokit drew the image.
  shown: A digest of what was shown, which tells two problems with one id apart.
  reply_id: The reply's id in the store.
  scorer: The version of the scorer. An imported verdict has `log`, and your own scorer has `own:NAME`.
  protocol: The [VisReason protocol](../benchmarks.md#visreason) under which the reply was scored.
  helper: The model that read or judged the reply, if one did.
  tolerance: How far a number could be from the label. The column is there only if a tolerance was set.
  error: The message of a call that failed.
  cause: One word for why the call failed or its reply is not whole, such as `rate_limit`, `timeout`, `cut_off`, `blocked` or `not_asked`.
  finish_reason: The provider's own word for why the reply ended.
  served_by: The model's name as the server reported it.
  image: The path of the problem's first image, as it was sent.
  image_size: That image's width and height before any scaling. The column is there only if a trial has an image.
  score_by_rule: The score that isokit's rules would give. The column is there only beside the verdicts of an imported table.
  convention: The coordinate convention in which boxes were read. Results with no boxes lack this column.
  looks_like: Another convention that the boxes fit better. The column is there only if some do.
  score_reference score_corrected: The score of the boxes under each of VisReason's protocols.
  score_as_image: For the control `conflict`, 1 if the answer is the label of the image that was shown.
  score_machine score_blind blind_chance: The grader's own verdict, a person's blind one, and the trial's chance of having been drawn for that. They are there only if the folder has blind reviews.
  trained_on: Whether `export_training` wrote out the problem. The column is there only after an export.
  calls: The number of paid calls that the trial took.
  "*_tokens": Tokens, summed over the trial's calls. The output includes the reasoning.
  cost: The cost of those calls in US dollars.
  seconds: The time that those calls took. A reply from a batch has none.
  meta_NAME: There is one such column for each further column of the data that has short values. No model sees them.
  tag_NAME: There is one such column for each of the models' `tags`.

gap_table: {}

accuracy_table:
  unjudged: &unjudged_trials The number of trials whose reply neither the rules nor a model has settled.

contrast:
  model: The model's name. Where the sides are of two models, it names both.
  a b: The mean of each side on the pairs. With `measure="gap"` it is that side's gap.

compare_models:
  a b: The two models' names.
  model: Both names, as in `A minus B`.
  view: The view. It is blank unless a side has several.
  score_a score_b: The accuracy of each model on the pairs.

checkpoint_table:
  text_low text_high image_low image_high: The ends of each side's interval.
  series: The values of the other tags that tell runs apart, such as a seed.
  tag value: The name of the numeric tag, and this model's value of it.

method_table:
  method: The method or control. `direct` appears as the two rows `text` and `image`.
  unjudged: *unjudged_trials
  vs_image vs_text: The row's accuracy minus that side's, on the problems that are scored in both.
  vs_*_low vs_*_high: The ends of that difference's interval.
  vs_*_pairs: The number of problems behind that difference.
  vs_*_p: The p-value of its exact McNemar test.
  vs_*_p_holm: That p-value after Holm's correction over all the tests of this table.
  same_answer: The share of problems with the answer that `direct` gave. That is its answer to the text if the row shows any text, and else to the image.

gap_parts:
  misread: The share of pairs that are right as text, wrong as an image, and wrongly transcribed.
  reasoned_wrong: The share of pairs that are right as text, wrong as an image, and rightly transcribed.
  cannot_tell: The share of pairs that are right as text and wrong as an image, where the transcript or the reply to the image is no evidence of what the model saw.
  image_only: The share of pairs that are right only as an image.
  fails_as_text: The share of pairs that are wrong on both sides.
  transcripts: The number of pairs with a transcript that could be read.
  misread_if_wrong misread_if_right: The share of readable transcripts that are wrong, among the wrong and among the right answers to the image.
  "*_of": The number of transcripts behind each of those two shares.
  "*_low *_high": The ends of Wilson's interval for that share.

robustness_table:
  variant: The variant, `plain`, or `mean` for the mean over all of those.
  low high: The ends of the gap's interval. That of `mean` covers both problems and variants.
  shift shift_low shift_high: The variant's gap minus the plain gap on the same problems, and the ends of its interval.
  p: The p-value of that shift.
  from_*: The share of the mean's variance that is due to the problems, the drawings or the prompts.

rendering_table:
  rendering: The rendering, `original`, their `mean`, or the `worst case`, which takes each problem's lowest score.
  unjudged: *unjudged_trials
  vs_image*: The row's accuracy minus the original's on the same problems, with its interval, its pairs and its test.

conflict_table:
  follows_image follows_text: The share of problems on which the answer was the label of the image, or of the text.
  neither: The share on which it was neither, or the model declined.

level_table:
  unjudged: *unjudged_trials

class_table:
  method: The method, such as `cot` or `nocot`.
  protocol: The protocol under which the replies were scored.
  judge: The model that judged them.
  class: The class, or `average` for the unweighted mean of the classes.
  classes: The number of classes behind the row.
  score: The mean score. It is missing for a class that awaits a judge, because the rules alone settle a lopsided part of it.
  unjudged: *unjudged_trials
  reference corrected: The score of a class of boxes under each protocol.

usage_table:
  trials calls: The number of trials, and of their paid calls.
  "*_tokens cost": The total in tokens or in US dollars. It is missing if any trial's part is unknown. The output includes the reasoning.
  "*_unknown": The number of trials whose part of that total is unknown.
  "*_at_least": The sum of the parts that are known.
  seconds_median seconds_p90: The median and the 90th percentile of a trial's time.

load_changes:
  answer_before score_before status_before: The logged verdict or, if there is none, the one before the latest.
  answer score status: The latest verdict.
  why: The rule that gave it.
  read: The words of the reply that the rule read.

audit:
  kind: "The finding. `wrong_label` has its evidence in the note. `ambiguous` means that several answers can be defended, and `undeterminable` that the problem fixes none. `discontinuous` is a breakpoint formula that jumps. `not_in_picture` is a game drawn by repetition or by the fifty-move rule. `views_disagree` means that two text views show different problems. `unchecked` means that the row was beyond its solver, and does not flag it."
  label: The label in the data.
  computed: The answer that the solver found.
  note: The evidence.
