// The chart of weights (see figures/weights.py). st.html would take its SVG out.

export default function ({ data, parentElement }) {
  const holder =
    parentElement.querySelector("section") ??
    parentElement.appendChild(document.createElement("section"));
  holder.innerHTML = data.html;
}
