// What this browser remembers of its student: name, last place, parts read and marks.

const STORAGE_KEY = "nms-course";
const EMPTY = { student: "", last: null, read: {}, marks: {} };
let fallback = EMPTY; // for a browser that lets a page store nothing

/** Read afresh each time, because another tab may have added to it. */
export function progress() {
  try {
    return { ...EMPTY, ...JSON.parse(localStorage.getItem(STORAGE_KEY)) };
  } catch {
    return fallback;
  }
}

export function remember(change) {
  const before = progress();
  fallback = { ...before, ...change(before) };
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(fallback));
  } catch (error) {
    console.warn("This browser does not let the course keep progress.", error);
  }
}

export function noteVisit({ lesson, part }) {
  remember(({ read }) => ({
    last: { lesson, part: String(part) },
    read: { ...read, [`${lesson}/${part}`]: true },
  }));
}

/** Only the first result counts: after it, the student has seen the answer. */
export function noteResult(place, result) {
  const key = JSON.stringify([
    place.student.toLowerCase(),
    place.lesson,
    place.part,
    place.exercise,
  ]);
  if (key in progress().marks) return;
  const mark = { ...place, result, time: new Date().toISOString() };
  remember(({ marks }) => ({ marks: { ...marks, [key]: mark } }));
}

/** The marks of whoever is named now, and those made before anyone was. */
export function ownMarks({ student, marks }) {
  const names = ["", student.toLowerCase()];
  return Object.values(marks).filter((mark) => names.includes(mark.student.toLowerCase()));
}

/** For each of a lesson's parts: has it been read or, if it is an exercise, got right? */
export function partsDone(lesson, known) {
  const right = ownMarks(known).filter((m) => m.lesson === lesson.name && m.result === "right");
  return lesson.parts.map(({ exercise }, at) =>
    exercise ? right.some(({ part }) => part === at + 1) : `${lesson.name}/${at + 1}` in known.read,
  );
}
