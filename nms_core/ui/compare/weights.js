// The chart of weights (see figures/weights.py). st.html would take its SVG out.

export default function ({ data, parentElement }) {
  const holder =
    parentElement.querySelector("div") ?? parentElement.appendChild(document.createElement("div"));
  holder.innerHTML = data.html;
}
